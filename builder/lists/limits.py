"""Size limits for a list in any format."""

MAX_BYTES = 1024 * 1024
MAX_MODELS = 100
MAX_UPGRADES = 200
MAX_NAME = 200
MAX_NOTES = 5000
MAX_CHOICES = 10
MAX_QUESTS = 50
MAX_QUESTIONS = 200
MAX_SIZE = 1_000_000
# A workbook holds styles as well as its list.
MAX_WORKBOOK_BYTES = 2 * MAX_BYTES
# A picture, or a PDF, document or e-mail, which may hold pictures.
MAX_FILE_BYTES = 20 * MAX_BYTES
MAX_UNPACKED_BYTES = 5 * MAX_BYTES
# Each XML element becomes an object in memory, however few bytes it takes.
MAX_XML_ELEMENTS = 100_000
MAX_PAGES = 10
MAX_ATTACHMENTS = 10
# The pictures or scanned pages of one file that go through OCR.
MAX_OCR_PAGES = 4
MAX_LINES = 6000
MAX_WORDS = 6000
MAX_COLUMNS = 100
# Servers reject a longer URL.
MAX_LINK = 4000
# Nobody brings more copies of one model, so a larger bare number is a cost.
MAX_COPIES = 10
# No model costs this much, so such a number describes the party.
MIN_PARTY_COST = 50
