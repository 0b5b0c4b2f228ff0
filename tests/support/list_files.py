"""Build small list files in each binary format, and in Guild Hall's JSON format."""

import io
import json
import struct
import zipfile
from pathlib import Path

import openpyxl
import pikepdf

SAMPLES_DIRECTORY = Path(__file__).parents[1] / "lists" / "samples"


def save_to_bytes(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def make_workbook(modify_sheet=None, /, **sheets):
    """Return an xlsx file. `modify_sheet` is called with the first sheet before it is saved."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if modify_sheet:
        modify_sheet(book.worksheets[0])
    return save_to_bytes(book)


def make_zip(**parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def make_xlsb(rows):
    """Return a binary workbook ([MS-XLSB]) with one sheet of short texts."""

    def make_record(record_type, body=b""):
        type_bytes = (
            [record_type] if record_type < 128 else [record_type % 128 + 128, record_type // 128]
        )
        return bytes([*type_bytes, len(body)]) + body

    def encode_text(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    dimensions = struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1)
    sheet = make_record(129) + make_record(148, dimensions) + make_record(145)
    for row_index, row in enumerate(rows):
        sheet += make_record(0, struct.pack("<I13x", row_index))
        for column_index, value in enumerate(row):
            sheet += make_record(6, struct.pack("<I4x", column_index) + encode_text(str(value)))
    sheet_record = make_record(156, bytes(8) + encode_text("rId1") + encode_text("List"))
    relationship = '<Relationships><Relationship Id="{}" Type="{}" Target="{}"/></Relationships>'
    types = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    parts = {
        "_rels/.rels": relationship.format("rId1", f"{types}/officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": sheet_record + make_record(144) + make_record(132),
        "xl/_rels/workbook.bin.rels": relationship.format(
            "rId1", f"{types}/worksheet", "worksheets/sheet1.bin"
        ),
        "xl/worksheets/sheet1.bin": sheet + make_record(146) + make_record(130),
    }
    return make_zip(**parts)


def make_ods_row(*cells, attributes=""):
    """Return the XML of a row. A cell that starts with "<" is already XML."""
    text_template = (
        '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    )
    number_template = '<table:table-cell office:value-type="float" office:value="{}"/>'
    templates = (
        number_template if isinstance(cell, int) else "{}" if cell[:1] == "<" else text_template
        for cell in cells
    )
    cell_elements = map(str.format, templates, cells)
    return f"<table:table-row {attributes}>{''.join(cell_elements)}</table:table-row>"


def make_ods(*rows, styles=""):
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style", "manifest")
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f"<manifest:manifest {namespaces}/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {namespaces}>"
            f"<office:automatic-styles>{styles}</office:automatic-styles>"
            "<office:body><office:spreadsheet>"
            f'<table:table table:name="List">{"".join(rows)}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def make_blank_pdf(attachment=None):
    with pikepdf.new() as document:
        document.add_blank_page()
        if attachment is not None:
            document.attachments["party.json"] = attachment
        return save_to_bytes(document)


def make_guild_hall_record(**attributes):
    return {"id": 1, "attributes": attributes}


def make_guild_hall_character(code, *upgrades, elements=None, crafts=None, **attributes):
    applied_upgrades = [
        {"upgrade": make_guild_hall_record(code=upgrade_code), "QTY": 1}
        for upgrade_code in upgrades
    ]
    attributes.setdefault("appliedArmyCharacterUpgrades", applied_upgrades)
    if elements:
        group = {
            "data": make_guild_hall_record(
                trait_group={"data": make_guild_hall_record(code="AFFINITY__ELEMENT")}
            )
        }
        element_records = {"data": [make_guild_hall_record(code=element) for element in elements]}
        attributes["traits"] = [{"trait": group, "dynamic_elements": element_records}]
    if crafts:
        attributes["spellcrafts"] = [
            {"level": level, "spell_group": {"data": make_guild_hall_record(code=craft)}}
            for craft, level in crafts.items()
        ]
    return make_guild_hall_record(code=code, **attributes)


def make_guild_hall_list(faction, *characters, **fields):
    return {
        "armyName": "",
        "faction": make_guild_hall_record(code=faction),
        "mode": "NORMAL",
        "tournamentVariant": "TOURNAMENT_ROSTER",
        "armyPts": 85,
        "rosterPts": 125,
        "armyCharacterList": list(characters),
    } | fields


def to_json_bytes(data):
    return json.dumps(data).encode()
