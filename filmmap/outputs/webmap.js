// Draws the survey on folium's map. Users' text only ever enters the page as text nodes.
function showSurvey(map) {
  const survey = JSON.parse(document.getElementById("survey").textContent);
  const CELL_ZOOM = 19, PHOTO_ZOOM = 22.5, MOST_PHOTOS = 60, MOST_LABELS = 60;
  const shown = { fields: true, cells: true, frames: true, photos: true, pieces: true, quadrats: true };
  let legend = 0;

  const element = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };
  const swatch = (colour) => element("span", { className: "swatch", style: `background:${colour}` });
  const colourOf = (item) => item.colours[Math.min(legend, item.colours.length - 1)];

  function popup(item) {
    const rows = Object.entries(item.facts).map(([name, value]) =>
      element("tr", {}, element("td", {}, survey.factLabels[name]), element("td", {}, value)));
    const photo = item.photo ? [element("a", { href: item.photo, target: "_blank" },
      element("img", { src: item.photo, className: "overlay-photo" }))] : [];
    return element("div", {}, element("b", {}, item.title ?? ""), element("table", { className: "facts" }, ...rows), ...photo);
  }

  const styles = {
    fields: (item) => ({ color: "#333", weight: 1.5, fillColor: colourOf(item), fillOpacity: map.getZoom() < CELL_ZOOM ? 0.7 : 0.12 }),
    cells: (item) => ({ stroke: false, fillColor: colourOf(item), fillOpacity: photosShown() ? 0.18 : 0.9 }),
    frames: (item) => ({ radius: item.photo ? 7 : 4, color: item.facts.reason ? "#d7191c" : "#222", weight: 1, fillColor: colourOf(item), fillOpacity: 1 }),
    pieces: () => ({ color: survey.colours.film, weight: 1, fillOpacity: photosShown() ? 0 : 0.6 }),
    quadrats: () => ({ radius: 4, color: survey.colours.quadrat, weight: 2, fillColor: "#fff", fillOpacity: 1 }),
  };
  const leastZoom = { pieces: 21, quadrats: CELL_ZOOM + 1 };
  const photosShown = () => shown.photos && map.getZoom() >= PHOTO_ZOOM;
  const layers = {};
  for (const name in styles) {
    layers[name] = L.featureGroup(survey[name].map((item) => {
      const shape = L.GeoJSON.geometryToLayer(item.shape, { pointToLayer: (_, place) => L.circleMarker(place) });
      return Object.assign(shape, { item });
    })).bindPopup((shape) => popup(shape.item), { minWidth: 220, maxWidth: 320 });
  }
  if (survey.fields.length <= MOST_LABELS) {
    layers.fields.eachLayer((shape) => shape.bindTooltip(element("span", {}, shape.item.title),
      { permanent: true, direction: "center", offset: [0, -18], className: "field-name" }));
  }

  const photoPane = map.createPane("photos");
  photoPane.style.zIndex = 350;
  function drawPhotos() {
    const view = map.getBounds();
    const near = (photo) => {
      const [origin, right, down] = photo.corners;
      return view.intersects(L.latLngBounds([...photo.corners, origin.map((value, axis) => right[axis] + down[axis] - value)]));
    };
    photoPane.replaceChildren(...(photosShown() ? survey.photos.filter(near).slice(0, MOST_PHOTOS) : []).map((photo) => {
      const [origin, right, down] = photo.corners.map((place) => map.latLngToLayerPoint(place));
      const axes = [right.x - origin.x, right.y - origin.y, down.x - origin.x, down.y - origin.y].map((value) => value / 1000);
      const clip = photo.clip.map((point) => point.map((value) => `${100 * value}%`).join(" ")).join();
      return element("img", { src: photo.url, style: "position:absolute;width:1000px;height:1000px;transform-origin:0 0;"
        + `transform:matrix(${axes},${origin.x},${origin.y});clip-path:polygon(${clip})` });
    }));
  }

  const key = element("div", {}), fieldList = element("table", {});
  function draw() {
    for (const name in layers) {
      if (shown[name] && map.getZoom() >= (leastZoom[name] ?? 0)) {
        layers[name].eachLayer((shape) => shape.setStyle(styles[name](shape.item))).addTo(map).bringToFront();
      } else {
        layers[name].remove();
      }
    }
    drawPhotos();
  }
  function describe() {
    const { colours, labels } = survey.legends[legend];
    key.replaceChildren(...labels.map((label, index) => element("div", {}, swatch(colours[index]), label)));
    fieldList.replaceChildren(...layers.fields.getLayers().map((shape) => {
      const { title, facts } = shape.item;
      const figure = (legend === 0 && facts.plough_kg_hm2) || facts.coverage_pct || "";
      return element("tr", { onclick: () => fit(shape.getBounds()) },
        element("td", {}, swatch(colourOf(shape.item)), title), element("td", {}, figure), element("td", {}, facts.verdict));
    }));
  }

  const choice = (text, input) => element("label", {}, element("input", input), " ", text);
  const panel = element("div", { className: "panel about" },
    element("h1", {}, survey.title),
    ...survey.findings.map((line) => element("p", {}, line)),
    element("hr", {}),
    ...survey.legends.map(({ title }, index) => choice(element("b", {}, title),
      { type: "radio", name: "legend", checked: index === 0, onchange: () => { legend = index; describe(); draw(); } })),
    key, element("hr", {}), element("div", { className: "field-list" }, fieldList), element("hr", {}),
    element("div", { style: "columns:2" }, ...Object.keys(shown).map((name) => choice(survey.names[name],
      { type: "checkbox", checked: true, onchange: (event) => { shown[name] = event.target.checked; draw(); } }))),
    element("hr", {}),
    ...survey.caveats.map((line) => element("p", { className: "caveat" }, line)));
  L.DomEvent.disableClickPropagation(panel).disableScrollPropagation(panel);
  Object.assign(L.control({ position: "topright" }), { onAdd: () => panel }).addTo(map);
  L.control.scale({ imperial: false }).addTo(map);

  const fit = (bounds) => map.fitBounds(bounds, { paddingTopLeft: [50, 30], paddingBottomRight: [panel.offsetWidth + 40, 30], maxZoom: 24, animate: false });
  const surveyed = L.featureGroup(layers.fields.getLayers().filter((shape) => shape.item.facts.coverage_pct));
  fit(surveyed.getBounds().extend(layers.cells.getBounds()));
  map.on("zoomend", draw).on("moveend", drawPhotos).on("zoomstart", () => photoPane.replaceChildren());
  describe();
  draw();
}
