import random
from contextlib import suppress
from importlib import import_module
from io import BytesIO

import pytest
from PIL import ExifTags, Image, ImageCms

from builder.photos.images import PhotoRejectedError, crop_jpeg, normalize_uploaded_image
from builder.photos.models import Crop
from tests.support.photos import encode_test_image, get_pixel_colour, make_striped_image

RED = make_striped_image("red")


def open_image(jpeg):
    return Image.open(BytesIO(jpeg))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_upload_applies_exif_orientation_and_strips_metadata(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # turn clockwise, so the left edge is the top
    exif[ExifTags.Base.Make] = "SECRET"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRET"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    extras = {"exif": exif, "comment": "SECRET", "xmp": b"SECRET", "icc_profile": profile}
    full_jpeg = normalize_uploaded_image(
        encode_test_image(make_striped_image("red", "blue", side=1000), format, **extras)
        + b"SECRET"
    )
    assert open_image(full_jpeg).size == (512, 1024)
    assert [
        get_pixel_colour(full_jpeg, y_fraction=0.25),
        get_pixel_colour(full_jpeg, y_fraction=0.75),
    ] == ["red", "blue"]
    assert b"SECRET" not in full_jpeg
    assert [marker for marker, _ in open_image(full_jpeg).applist] == ["APP0"]


@pytest.mark.parametrize(
    ("data", "colour"),
    [
        (encode_test_image(RED.convert("CMYK")), "red"),
        (encode_test_image(RED, progressive=True), "red"),
        (encode_test_image(RED, icc_profile=b"not a profile"), "red"),
        (encode_test_image(RED, exif=b"Exif\0\0not a directory"), "red"),
        (
            encode_test_image(
                RED, "MPO", save_all=True, append_images=[make_striped_image("blue")]
            ),
            "red",
        ),
        (encode_test_image(RED.convert("P"), "PNG"), "red"),
        (encode_test_image(RED, "PNG", transparency=(255, 0, 0)), "white"),
        (encode_test_image(Image.new("RGBA", (99, 99)), "PNG"), "white"),
        (encode_test_image(Image.new("RGBA", (99, 99)), "WEBP"), "white"),
        (encode_test_image(Image.new("LA", (99, 99)), "PNG"), "white"),
        (encode_test_image(Image.new("I;16", (99, 99), 2**15), "PNG"), (128, 128, 128)),
    ],
    ids=range(11),
)
def test_each_kind_of_picture_keeps_its_colour(data, colour):
    assert get_pixel_colour(normalize_uploaded_image(data)) == colour


def test_noise_image_is_stored_within_200_kb():
    noise = Image.frombytes("RGB", (1024, 1024), random.Random(1).randbytes(3 * 1024**2))
    assert len(normalize_uploaded_image(encode_test_image(noise))) <= 200 * 1024


def make_jpeg_with_declared_size(width, height):
    """Return a JPEG whose header declares a false size, which only a header check reports."""
    data = encode_test_image(RED)
    start = data.index(b"\xff\xc0") + 5
    return data[:start] + height.to_bytes(2) + width.to_bytes(2) + data[start + 4 :]


@pytest.mark.parametrize(
    ("make_data", "cause"),
    [
        (lambda: b"", "not a JPEG"),
        (lambda: b"<svg/>", "not a JPEG"),
        (lambda: encode_test_image(RED, "TIFF"), "not a JPEG"),
        (lambda: b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC"),
        (lambda: encode_test_image(RED)[:-100], "cut short"),
        (lambda: encode_test_image(RED, "PNG")[:-100], "cut short"),
        (lambda: encode_test_image(RED) + bytes(20 * 2**20), "20 MB"),
        (lambda: make_jpeg_with_declared_size(8000, 6501), "52 megapixels"),
        (lambda: make_jpeg_with_declared_size(60_000, 60_000), "52 megapixels"),
        (lambda: encode_test_image(Image.new("1", (5001, 5000)), "PNG"), "25 for any other"),
        (lambda: encode_test_image(make_striped_image("red", side=63)), "too small"),
        (lambda: encode_test_image(RED, progressive=True) + b"\xff\xda" * 100, "too long"),
    ],
)
def test_rejection_names_its_cause(make_data, cause):
    with pytest.raises(PhotoRejectedError, match=cause):
        normalize_uploaded_image(make_data())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_corrupted_file_is_decoded_or_rejected(format):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Make: "A", 282: 72.0, 296: 2})
    data, rng = encode_test_image(RED, format, exif=exif), random.Random(1)
    for _ in range(300):
        corrupted_data = bytearray(data)
        corrupted_data[rng.randrange(min(len(data), 250))] = rng.choice([*range(13), 255])
        try:
            assert open_image(normalize_uploaded_image(bytes(corrupted_data))).format == "JPEG"
        except PhotoRejectedError as error:
            assert str(error)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_truncated_file_is_rejected_unless_image_data_is_complete(format):
    # as on a server: importing WeasyPrint makes Pillow accept truncated images
    import_module("builder.printing.weasyprint_backend")
    data = encode_test_image(RED, format)
    for length in range(len(data)):
        with suppress(PhotoRejectedError):
            assert normalize_uploaded_image(data[:length]) == normalize_uploaded_image(data)


@pytest.mark.parametrize(
    ("crop", "box"),
    [
        (Crop(), (100, 0, 300, 200)),
        (Crop(0, 0, 200), (0, 0, 100, 100)),
        (Crop(1000, 1000, 400), (350, 150, 400, 200)),
    ],
)
def test_a_crop_is_a_square_inside_the_picture(crop, box):
    assert crop.compute_box(400, 200) == box
    assert open_image(
        crop_jpeg(encode_test_image(make_striped_image("red", "blue", side=200)), crop, 400)
    ).size == (400, 400)
