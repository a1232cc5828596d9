// Tens of thousands of squares, painted straight onto map tiles: as Leaflet shapes they would make the page crawl.
const Squares = L.GridLayer.extend({
  initialize(squares) {
    this.squares = squares;
    L.setOptions(this, { maxZoom: 26, updateWhenZooming: false });
  },

  // `clip` is a list of rings of LatLng, or null.
  paint(legend, clip) {
    const values = this.squares.values[legend.column];
    this.classes = Uint8Array.from(values, (value) => classOf(legend, value));
    Object.assign(this, { colours: legend.colours, clip });
    return this.redraw();
  },

  createTile({ x: column, y: row, z: zoom }) {
    const tile = Object.assign(document.createElement("canvas"), { width: 256, height: 256 });
    const { origin, unit, x, y, east, north } = this.squares, world = 256 * 2 ** zoom, scale = unit * world;
    const left = origin[0] * world - 256 * column, top = origin[1] * world - 256 * row;
    // A square is never smaller than two pixels, and overlaps its neighbours by a hair so that no seam shows.
    const half = Math.max(1, 50 * scale + 0.4) / 100, reach = 150 * half;
    const [ex, ey, nx, ny] = [...east, ...north].map((step) => step * half);
    const pen = tile.getContext("2d");
    if (this.clip) {
      for (const ring of this.clip) {
        ring.map((place) => this._map.project(place, zoom))
          .forEach((point, index) => pen[index ? "lineTo" : "moveTo"](point.x - 256 * column, point.y - 256 * row));
      }
      pen.clip("evenodd");
    }
    for (let index = 0; index < x.length; index++) {
      const across = left + x[index] * scale, down = top + y[index] * scale;
      if (across < -reach || across > 256 + reach || down < -reach || down > 256 + reach) continue;
      pen.fillStyle = this.colours[this.classes[index]];
      pen.setTransform(ex, ey, nx, ny, across, down);
      pen.fillRect(-1, -1, 2, 2);
    }
    return tile;
  },

  // The values of the square under a place, if there is one.
  valuesAt(place) {
    const { origin, unit, x, y, values } = this.squares, point = L.CRS.EPSG3857.latLngToPoint(place, 0);
    const across = (point.x / 256 - origin[0]) / unit, down = (point.y / 256 - origin[1]) / unit;
    const index = x.findIndex((_, at) => Math.abs(x[at] - across) <= 51 && Math.abs(y[at] - down) <= 51);
    return index < 0 ? null : Object.fromEntries(Object.entries(values).map(([name, column]) => [name, column[index]]));
  },
});

const classOf = (legend, value) => legend.breaks.filter((top) => value > top).length;
