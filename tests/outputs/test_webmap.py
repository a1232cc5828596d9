"""map.html in headless Chromium, with every request to the network refused."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from filmmap import InputError
from filmmap.jobs.assessing import read_assessing
from tests.support.measured import HOSTILE, delivered, measurements

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync --window-size=1300,850 --virtual-time-budget=5000 --dump-dom"
)
PROBE = """<script>
const found = { errors: [], painted: {} };
addEventListener("error", (event) => found.errors.push(event.message ?? event.target.src), true);
addEventListener("load", async () => {
  const pause = () => new Promise((done) => setTimeout(done, 300));
  const map = Object.values(window).find((value) => value instanceof L.Map);
  const survey = JSON.parse(document.getElementById("survey").textContent);
  found.names = [...document.querySelectorAll(".field-list td:first-child")].map((cell) => cell.textContent);
  const middle = L.geoJSON(survey.footprints[0].shape).getBounds().getCenter();
  map.setView(middle, 20, { animate: false });
  for (const radio of document.querySelectorAll("[name=legend]")) {
    radio.click();
    await pause();
    const colours = new Set();
    for (const tile of document.querySelectorAll(".leaflet-squares-pane canvas")) {
      const pixels = new Uint32Array(tile.getContext("2d").getImageData(0, 0, 256, 256).data.buffer);
      pixels.forEach((pixel) => pixel >>> 24 === 255 && colours.add(pixel));
    }
    found.painted[radio.value] = colours.size;
  }
  document.querySelector("[name=legend]").click();
  const { x, y } = map.latLngToContainerPoint(middle);
  const click = () => document.querySelector(".leaflet-overlay-pane canvas")
    .dispatchEvent(new MouseEvent("click", { clientX: x + 12, clientY: y, bubbles: true }));
  click();
  await pause();
  found.popup = document.querySelector(".leaflet-popup").textContent;
  found.photoWidth = document.querySelector(".leaflet-popup img").naturalWidth;
  found.choices = [...document.querySelectorAll("[type=checkbox]")].map((box) => [box.name, box.checked]);
  found.remote = [...document.querySelectorAll("[src], link[href]")].map((tag) => tag.src ?? tag.href)
    .concat(performance.getEntriesByType("resource").map((entry) => entry.name))
    .filter((url) => url.startsWith("http"));
  found.title = document.title;
  const report = { id: "found", textContent: JSON.stringify(found) };
  document.body.replaceChildren(Object.assign(document.createElement("pre"), report));
});
</script>"""


def explored(folder, profile):
    page = folder / "probed.html"
    page.write_text((folder / "map.html").read_text("utf-8").replace("<head>", f"<head>{PROBE}", 1), "utf-8")
    root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    offline = "--host-resolver-rules=MAP * ~NOTFOUND"
    command = [CHROMIUM, *FLAGS.split(), *root, offline, f"--user-data-dir={profile}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180).stdout
    return json.loads(html.unescape(re.search(r'<pre id="found">(.*?)</pre>', dom)[1]))


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_map_works_offline_and_a_click_leads_to_the_photo(survey, tmp_path):
    found = explored(survey[0], tmp_path)
    assert (found["errors"], found["remote"], found["title"]) == ([], [], "残膜调查")
    assert found["names"] == [*HOSTILE, "Unflown"]
    layers = {"plough_kg_hm2", "weight_kg_hm2", "coverage_pct", "estimated_coverage_pct", "standard_error_pct"}
    assert {name for name, colours in found["painted"].items() if colours} == layers
    assert all(text in found["popup"] for text in ("=1+1", "未超限", "DJI_0000.JPG"))
    assert found["photoWidth"] == 40
    assert ["footprints", False] in found["choices"]
    assert "basemap" not in dict(found["choices"])


def test_a_basemap_is_offered_only_when_asked_for(survey, tmp_path):
    assert '"basemap":null' in (survey[0] / "map.html").read_text("utf-8")
    tiles = "https://tiles.invalid/{z}/{x}/{y}.png"
    delivered(tmp_path, measurements((1,), across=1), basemap=tiles)
    assert f'"basemap":"{tiles}"' in (tmp_path / "map.html").read_text("utf-8")
    with pytest.raises(InputError, match="--basemap"):
        read_assessing(None, basemap="osm")
