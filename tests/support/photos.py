"""Test images whose colours show how they were rotated and cropped."""

from io import BytesIO

from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

COLOURS = {"red": (255, 0, 0), "green": (0, 128, 0), "blue": (0, 0, 255), "white": (255,) * 3}


def make_striped_image(*colours, side=120):
    """Return an image with a square of each of `colours`, from left to right."""
    image = Image.new("RGB", (side * len(colours), side))
    for index, colour in enumerate(colours):
        image.paste(colour, (index * side, 0, (index + 1) * side, side))
    return image


def encode_test_image(image, format="JPEG", **options):
    file = BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def get_pixel_colour(jpeg, x_fraction=0.5, y_fraction=0.5):
    image = Image.open(BytesIO(jpeg)).convert("RGB")
    pixel = image.getpixel((int(image.width * x_fraction), int(image.height * y_fraction)))
    for name, colour in COLOURS.items():
        if all(abs(actual - expected) < 20 for actual, expected in zip(pixel, colour, strict=True)):
            return name
    return pixel


def get_photo_page_url(profile):
    return f"/collection/{profile}/photo"


def upload_test_photo(client, profile, *colours, data=None):
    data = encode_test_image(make_striped_image(*colours)) if data is None else data
    return client.post(
        get_photo_page_url(profile), {"photo": SimpleUploadedFile("IMG_1.jpg", data)}
    )
