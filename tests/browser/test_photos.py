from playwright.sync_api import expect

from builder.photos import services as photo_services
from builder.photos.models import Photo
from builder.printing.cards.content import make_jpeg_data_uri
from tests.support.page_checks import assert_accessible
from tests.support.parties import HELIAN, THENION, make_leader, make_party
from tests.support.photos import (
    encode_test_image,
    get_photo_page_url,
    get_pixel_colour,
    make_striped_image,
)
from tests.support.play_page import get_tile, start_game


def choose_photo(page, data):
    file = {"name": "IMG_1.jpg", "mimeType": "image/jpeg", "buffer": data}
    page.locator("#photo").set_input_files(file)


def save_photo(page):
    page.get_by_role("button", name="Save").press("Enter")
    expect(page.get_by_text("The photo is saved.")).to_be_visible()
    return Photo.objects.get()


def get_crop_colour(page):
    """Return the colour at the crop's centre, once the card's frame over it has been removed."""
    page.locator(".card-frame").evaluate("frame => frame.remove()")
    return get_pixel_colour(page.locator("#frame").screenshot())


def perform_touch_gesture(page, *steps):
    """Each of `steps` has an offset for each finger, in pixels right of the frame's centre."""
    expect(page.locator("#frame")).to_be_visible()
    box, cdp_session = page.locator("#frame").bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for number, step in enumerate((*steps, ())):
        kind = "touchEnd" if not step else "touchMove" if number else "touchStart"
        points = [{"x": x + offset, "y": y, "id": finger} for finger, offset in enumerate(step)]
        cdp_session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def test_a_photo_is_cropped_by_touch_and_by_keyboard(open_page, tmp_path):
    page = open_page(390, has_touch=True)
    page.goto("/collection")
    page.get_by_role("link", name="Add a photo of Nightshade").click()
    page.wait_for_url(lambda url: "/photo" in url)
    # Passed by path, because Playwright decodes a buffer byte by byte in the page.
    oversized_path = tmp_path / "IMG_1.jpg"
    oversized_path.write_bytes(bytes(21 * 2**20))
    page.locator("#photo").set_input_files(oversized_path)
    expect(page.locator("#too-large")).to_be_visible()
    choose_photo(page, encode_test_image(make_striped_image("red", "green", "blue")))
    perform_touch_gesture(page, [-130], [0], [160])
    assert get_crop_colour(page) == "red"
    assert_accessible(page)
    assert get_pixel_colour(save_photo(page).square) == "red"

    page.get_by_role("link", name="Change the photo of Nightshade").click()
    perform_touch_gesture(page, [-40, 40], [-60, 60], [-80, 80])
    page.get_by_label("Left to right").press("End")
    assert get_crop_colour(page) == "blue"
    photo = save_photo(page)
    assert (get_pixel_colour(photo.square), photo.zoom) == ("blue", 200)


def test_without_scripts_the_crop_is_centred(open_page):
    page = open_page(390, java_script_enabled=False)
    page.goto(get_photo_page_url("nightshade"))
    choose_photo(page, encode_test_image(make_striped_image("red", "green", "blue")))
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#saved-crop")).to_be_visible()
    assert get_pixel_colour(save_photo(page).square) == "green"


def test_a_photo_from_the_builder_shows_at_the_table_with_no_connection(open_page, save_party_in):
    page = open_page()
    saved_party = save_party_in(
        page, make_party(THENION, make_leader("nightshade"), "slayer-dragoon")
    )
    page.goto(saved_party.get_absolute_url())
    page.get_by_role("link", name="Add a photo of Nightshade").click()
    page.wait_for_url(lambda url: "/photo" in url)
    choose_photo(page, encode_test_image(make_striped_image("red")))
    save_photo(page)
    assert get_pixel_colour(page.locator(".model .model-face img").screenshot()) == "red"
    assert_accessible(page)
    start_game(page, saved_party)
    page.context.set_offline(True)
    page.reload()
    assert get_pixel_colour(get_tile(page, "Nightshade").locator(".photo").screenshot()) == "red"
    expect(get_tile(page, "Slayer Dragoon").locator(".photo")).to_be_hidden()


def test_a_game_stored_before_there_were_photos_opens(page, save_party_in):
    start_game(page, save_party_in(page, make_party(THENION, make_leader("nightshade"))))
    page.evaluate("""async () => {
        const { loadGame, saveNewGame } = await import("/static/play/storage.js");
        const older = (key, value) => key === "photo" ? undefined : value;
        const { setup, history } = JSON.parse(JSON.stringify(await loadGame(), older));
        await saveNewGame(setup, history);
    }""")
    page.reload()
    expect(get_tile(page, "Nightshade")).to_be_visible()
    expect(page.locator(".photo")).to_be_hidden()


def test_a_removed_photo_leaves_the_running_game(page, save_party_in):
    saved_party = save_party_in(
        page, make_party(HELIAN, make_leader("flameshaper"), "citadel-guard")
    )
    for profile in ("flameshaper", "citadel-guard"):
        photo_services.add_photo(
            saved_party.owner,
            profile,
            encode_test_image(make_striped_image("red" if profile == "flameshaper" else "blue")),
        )
    start_game(page, saved_party)
    expect(get_tile(page, "Flameshaper").locator("img.photo")).to_be_visible()
    removed_photo = Photo.objects.get(profile="flameshaper")
    photo_services.remove_photo(removed_photo)
    page.reload()
    expect(get_tile(page, "Flameshaper").locator("img.photo")).to_be_hidden()
    expect(get_tile(page, "Citadel Guard").locator("img.photo")).to_be_visible()
    stored_game = page.evaluate(
        "async () => JSON.stringify(await (await import('/static/play/storage.js')).loadGame())"
    )
    assert make_jpeg_data_uri(removed_photo.square) not in stored_game
