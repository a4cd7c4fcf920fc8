"""A saved page in headless Chromium, which can resolve no host."""

import io
import shutil

import numpy as np
import pytest
import shapely
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

from coconino import SedonaPyDeck

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--enable-unsafe-swiftshader",  # WebGL without a graphics card
]
TEXTS = {
    "<img src=x onerror=alert(1)>": "</script><script>alert(2)</script><!--",
    "@@type": "@@=1 +",
    "@@function": "@@#nothing.here",
    "{@@type}": "{@@function} $library ${content} &amp;",
    "__proto__": "<img src=x onerror=alert(3)> é 地图",
}


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
@pytest.mark.slow
def test_a_page_draws_with_no_network_and_its_text_stays_text(embedded, tmp_path):
    frame = shapely.box(0, 0, 8, 6).difference(shapely.box(3, 2, 5, 4))
    df = embedded.createDataFrame([(frame, 155, *TEXTS.values())], ["geom", "level", *TEXTS])
    deck = SedonaPyDeck.create_geometry_map(df, fill_color="[100 + level, 0, 0]", stroked=False)
    deck.map_provider = deck.map_style = None
    beside = embedded.createDataFrame([(shapely.box(10, 0, 14, 6), TEXTS["__proto__"])], ["geom", "</script>"])
    beside.explore("</script>", m=deck, cmap="winter", path=tmp_path / "map.html")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        page, faults, requests = browser.new_page(viewport={"width": 480, "height": 360}, offline=True), [], []
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "map.html").as_uri())
        page.wait_for_function("map.isInitialized && map.props.layers.every(layer => layer.isLoaded)")
        places = page.evaluate("[[1, 1], [4, 3], [12, 1]].map(each => map.getViewports()[0].project(each))")
        image = imread(io.BytesIO(page.screenshot()))
        page.mouse.move(*places[0])
        page.wait_for_selector(".deck-tooltip table")
        tooltip = [page.locator(f".deck-tooltip {tag}").all_text_contents() for tag in ("th", "td")]
        legend = page.locator("#legends > div > *").all_text_contents()
        browser.close()

    red, hole, blue = (image[round(y), round(x), :3] for x, y in places)
    assert red[0] > 0.9 and red[1:].max() < 0.5
    assert np.allclose(hole, image[0, 0, :3])
    assert blue[2] > 0.9 and blue[:2].max() < 0.5
    assert dict(zip(*tooltip)) == {"level": "155", **TEXTS}
    assert legend == ["</script>", TEXTS["__proto__"]]
    assert faults == [] and requests == [(tmp_path / "map.html").as_uri()]
