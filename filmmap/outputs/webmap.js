// Draws the survey on folium's map. Users' text only ever enters the page as text nodes.
function showSurvey(map) {
  const survey = JSON.parse(document.getElementById("survey").textContent);
  const CELL_ZOOM = 19, PHOTO_ZOOM = 22.5, MOST_PHOTOS = 60, MOST_LABELS = 60, MOST_POINTS = 500;
  const shown = { fields: true, cells: true, frames: survey.footprints.length <= MOST_POINTS, footprints: false, photos: true, pieces: true, quadrats: true };
  if (survey.basemap) shown.basemap = false;
  // Each photo's corners are stored as its first one and the steps to the other two, in 1e-8 degrees.
  for (const photo of survey.photos) {
    const [lat, lon, ...steps] = photo.corners;
    photo.corners = [[0, 0], steps.slice(0, 2), steps.slice(2)].map(([north, east]) => [(lat + north) / 1e8, (lon + east) / 1e8]);
  }
  let legend = survey.legends[0];

  const element = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };
  const swatch = (colour) => element("span", { className: "swatch", style: `background:${colour}` });
  function colourOf({ values }) {
    const key = legend.estimated ? survey.legends.find(({ column }) => column === "coverage_pct") : legend;
    return key.column in values ? key.colours[classOf(key, values[key.column])] : survey.colours.unknown;
  }

  function card(title, facts, photo) {
    const rows = facts.map((cells) => element("tr", {}, ...cells.map((text) => element("td", {}, text))));
    const link = photo ? [element("a", { href: photo, target: "_blank" }, element("img", { src: photo, className: "overlay-photo" }))] : [];
    return element("div", { className: "card" }, element("b", {}, title ?? ""), element("table", { className: "facts" }, ...rows), ...link);
  }
  const cardOf = (item) => card(item.title, Object.entries(item.facts).map(([name, text]) => [survey.factLabels[name], text]), item.photo);

  // A click gathers what is known of that place: the square under it, its photo, and the shape that was hit.
  function explain(place, item) {
    const layer = legend.estimated ? estimate : cells, values = map.hasLayer(layer) && layer.valuesAt(place);
    const cards = item ? [cardOf(item)] : [];
    if (values && (!item || item.facts.verdict)) {
      const facts = survey.legends.filter(({ column }) => column in values).map(({ title, column }) =>
        [title, column.endsWith("pct") ? `${values[column].toFixed(2)}%` : values[column].toFixed(0)]);
      const photo = legend.estimated ? null : nearestPhoto(place);
      cards.push(card(photo?.frame ?? legend.title, facts, photo?.url));
    }
    const room = { autoPanPaddingBottomRight: [panel.offsetWidth + 20, 10], minWidth: 240, maxWidth: 340 };
    if (cards.length) L.popup(place, { content: element("div", {}, ...cards), ...room }).openOn(map);
  }
  function nearestPhoto(place) {
    const distance = ({ corners: [, right, down] }) => place.distanceTo([(right[0] + down[0]) / 2, (right[1] + down[1]) / 2]);
    return survey.photos.reduce((best, photo) => best && distance(best) <= distance(photo) ? best : photo, null);
  }

  // From afar, a sparse flight's cells are specks, so each field takes the colour of its mean.
  const dense = survey.fields.every(({ facts }) => !facts.coverage_pct || parseFloat(facts.seen_pct) >= 50);
  const photosShown = () => shown.photos && map.getZoom() >= PHOTO_ZOOM;
  const cellsShown = () => shown.cells && !legend.estimated && (map.getZoom() >= CELL_ZOOM || !shown.fields || dense);
  const edge = (item) => item.facts.reason ? "#d7191c" : "#222";
  const styles = {
    fields: (item) => ({
      color: "#333", weight: 1.5, dashArray: item.facts.doubt ? "6 5" : null,
      fillColor: colourOf(item), fillOpacity: legend.estimated || cellsShown() ? 0 : 0.75,
    }),
    footprints: (item) => ({ color: edge(item), weight: 1, fillOpacity: 0 }),
    frames: (item) => ({ radius: item.facts.reason ? 3 : 5, color: edge(item), weight: 1, fillColor: legend.column === "standard_error_pct" ? "#fff" : colourOf(item), fillOpacity: 1 }),
    pieces: () => ({ color: survey.colours.film, weight: 1, fillOpacity: photosShown() ? 0 : 0.6 }),
    quadrats: () => ({ radius: 3, color: survey.colours.quadrat, weight: 2, fillColor: "#fff", fillOpacity: 1 }),
  };
  const leastZoom = { pieces: 21, quadrats: CELL_ZOOM + 1 };
  const layers = {};
  for (const name in styles) {
    const shapeOf = ({ shape }) => L.GeoJSON.geometryToLayer(shape, { pointToLayer: (_, place) => L.circleMarker(place) });
    const shapes = name === "frames"
      ? layers.footprints.getLayers().map((outline) => Object.assign(L.circleMarker(outline.getBounds().getCenter()), { item: outline.item }))
      : survey[name].map((item) => Object.assign(shapeOf(item), { item }));
    layers[name] = L.featureGroup(shapes).on("click", (event) => {
      L.DomEvent.stop(event);
      explain(event.latlng, event.propagatedFrom.item);
    });
  }
  if (survey.fields.length <= MOST_LABELS) {
    layers.fields.eachLayer((shape) => shape.bindTooltip(element("span", {}, shape.item.title),
      { permanent: true, direction: "center", offset: [0, -18], className: "field-name" }));
  }
  map.createPane("squares").style.zIndex = 360;
  const [cells, estimate] = [survey.cells, survey.estimate].map((squares) => new Squares(squares));
  cells.options.pane = estimate.options.pane = "squares";
  const estimatedRings = layers.fields.getLayers().filter(({ item }) => survey.estimated.includes(item.title))
    .flatMap((shape) => L.LineUtil.isFlat(shape.getLatLngs()[0]) ? shape.getLatLngs() : shape.getLatLngs().flat());
  const basemap = survey.basemap && L.tileLayer(survey.basemap, { maxZoom: 26, maxNativeZoom: 18 });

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
      const clip = photo.clip.map((point) => point.map((value) => `${value / 10}%`).join(" ")).join();
      return element("img", { src: photo.url, style: "position:absolute;width:1000px;height:1000px;transform-origin:0 0;"
        + `transform:matrix(${axes},${origin.x},${origin.y});clip-path:polygon(${clip})` });
    }));
  }

  const toggle = (layer, on) => on ? layer.addTo(map) : layer.remove();
  function draw() {
    for (const name in layers) {
      toggle(layers[name], shown[name] && map.getZoom() >= (leastZoom[name] ?? 0));
      if (map.hasLayer(layers[name])) layers[name].eachLayer((shape) => shape.setStyle(styles[name](shape.item))).bringToFront();
    }
    toggle(cells, cellsShown()).setOpacity(photosShown() ? 0.18 : 0.92);
    toggle(estimate, legend.estimated).setOpacity(photosShown() ? 0.18 : 0.92);
    if (basemap) toggle(basemap, shown.basemap);
    drawPhotos();
  }

  const key = element("div", { className: "key" }), fieldList = element("table", {});
  function choose(chosen) {
    legend = chosen;
    legend.estimated ? estimate.paint(legend, estimatedRings) : cells.paint(legend, null);
    key.replaceChildren(...legend.labels.map((label, index) => element("div", {}, swatch(legend.colours[index]), label)),
      ...legend.estimated ? [element("p", { className: "caveat" }, survey.estimateCaveat)] : []);
    fieldList.replaceChildren(...layers.fields.getLayers().map((shape) => {
      const { title, facts, values, ink } = shape.item, weight = values[legend.column];
      const figure = legend.column.endsWith("hm2") ? weight?.toFixed(0) : facts.coverage_pct?.split(" ")[0];
      return element("tr", { onclick: () => { fit(shape.getBounds()); explain(shape.getBounds().getCenter(), shape.item); } },
        element("td", {}, swatch(colourOf(shape.item)), title), element("td", {}, figure ?? ""),
        element("td", { style: `color:${ink ?? "inherit"}` }, facts.verdict));
    }));
    draw();
  }

  const choice = (text, input) => element("label", {}, element("input", input), " ", text);
  const panel = element("div", { className: "panel about" },
    element("h1", {}, survey.title),
    ...survey.findings.map((line) => element("p", {}, line)),
    element("hr", {}),
    ...survey.legends.map((each) => choice(element("b", {}, each.title),
      { type: "radio", name: "legend", value: each.column, checked: each === legend, onchange: () => choose(each) })),
    key, element("hr", {}), element("div", { className: "field-list" }, fieldList), element("hr", {}),
    element("div", { style: "columns:2" }, ...Object.keys(shown).map((name) => choice(survey.names[name],
      { type: "checkbox", name, checked: shown[name], onchange: (event) => { shown[name] = event.target.checked; draw(); } }))),
    element("a", { href: "review.html", target: "_blank" }, survey.names.review),
    element("hr", {}),
    ...survey.caveats.map((line) => element("p", { className: "caveat" }, line)));
  L.DomEvent.disableClickPropagation(panel).disableScrollPropagation(panel);
  Object.assign(L.control({ position: "topright" }), { onAdd: () => panel }).addTo(map);
  L.control.scale({ imperial: false }).addTo(map);

  const fit = (bounds) => map.fitBounds(bounds, { paddingTopLeft: [50, 30], paddingBottomRight: [panel.offsetWidth + 40, 30], maxZoom: 24, animate: false });
  const surveyed = layers.fields.getLayers().filter(({ item }) => item.facts.coverage_pct);
  fit(L.featureGroup(surveyed.length ? surveyed : layers.footprints.getLayers()).getBounds());
  map.on("zoomend", draw).on("moveend", drawPhotos).on("zoomstart", () => photoPane.replaceChildren());
  map.on("click", (event) => explain(event.latlng));
  choose(legend);
}
