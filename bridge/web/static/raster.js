// Points and rounded boxes, drawn with a depth buffer. It needs no WebGL, which a cell's computer often lacks.

const FOCAL = 1.3; // times the picture's height
const NEAREST = 0.05; // metres
const BACKGROUND = 0xff2a211b;

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const pack = (red, green, blue) => (0xff << 24) | (blue << 16) | (green << 8) | red;

// A sphere cut along its three middle planes. Pushing each eighth out to a corner of a box rounds that box.
const QUARTER = [0, 1, 2, 3].map((step) => (step * Math.PI) / 6);
const ROUND = [0, 1, 2, 3].flatMap((quarter) => QUARTER.map((angle) => [angle + (quarter * Math.PI) / 2, quarter === 0 || quarter === 3 ? 1 : -1, quarter < 2 ? 1 : -1]));
const RINGS = [[0, 1, 0], ...QUARTER.map((angle) => [angle, 1, 1]), ...QUARTER.map((angle) => [angle + Math.PI / 2, -1, 1]), [Math.PI, -1, 0]];
const VERTICES = RINGS.flatMap(([down, z, spread]) =>
  ROUND.map(([round, x, y]) => ({ normal: [Math.sin(down) * Math.cos(round), Math.sin(down) * Math.sin(round), Math.cos(down)], corner: [spread * x, spread * y, z] })),
);
const TRIANGLES = VERTICES.slice(ROUND.length).flatMap((_, a) => {
  const b = a - (a % ROUND.length) + ((a + 1) % ROUND.length);
  return [[a, b, a + ROUND.length], [b, b + ROUND.length, a + ROUND.length]];
});

// `shape` has its pose's top three rows first.
export function place(shape, [x, y, z], moved = 1) {
  return [0, 4, 8].map((row) => shape[row] * x + shape[row + 1] * y + shape[row + 2] * z + moved * shape[row + 3]);
}

export class Raster {
  constructor(width, height) {
    Object.assign(this, { width, height, image: new ImageData(width, height), nearness: new Float32Array(width * height) });
    this.pixels = new Uint32Array(this.image.data.buffer);
  }

  // The eye circles `target`, with z up. Angles are in radians.
  begin({ target, distance, azimuth, elevation }) {
    const [cos, sin] = [Math.cos(azimuth), Math.sin(azimuth)];
    this.back = [cos * Math.cos(elevation), sin * Math.cos(elevation), Math.sin(elevation)];
    this.up = [-cos * Math.sin(elevation), -sin * Math.sin(elevation), Math.cos(elevation)];
    this.right = [-sin, cos, 0];
    this.eye = target.map((value, axis) => value + distance * this.back[axis]);
    this.light = this.back.map((value, axis) => 0.7 * value + 0.6 * this.up[axis] - 0.39 * this.right[axis]);
    this.pixels.fill(BACKGROUND);
    this.nearness.fill(0);
  }

  // The pixel and the inverse of the depth, or null behind the eye.
  project(x, y, z) {
    const from = [x - this.eye[0], y - this.eye[1], z - this.eye[2]];
    const depth = -dot(from, this.back);
    const scale = (FOCAL * this.height) / depth;
    return depth < NEAREST ? null : [this.width / 2 + scale * dot(from, this.right), this.height / 2 - scale * dot(from, this.up), 1 / depth];
  }

  put(u, v, nearness, colour) {
    const index = v * this.width + u;
    if (u < 0 || u >= this.width || !(nearness > this.nearness[index])) return;
    this.nearness[index] = nearness;
    this.pixels[index] = colour;
  }

  // Millimetres and colours in threes; one colour will do for all. `size` is a point's width in metres.
  points(millimetres, colours, size) {
    for (let i = 0; i < millimetres.length; i += 3) {
      const seen = this.project(millimetres[i] / 1000, millimetres[i + 1] / 1000, millimetres[i + 2] / 1000);
      if (!seen) continue;
      const at = i % colours.length;
      const colour = pack(colours[at], colours[at + 1], colours[at + 2]);
      const width = Math.min(8, Math.ceil(size * FOCAL * this.height * seen[2]));
      const [left, top] = [Math.round(seen[0] - width / 2), Math.round(seen[1] - width / 2)];
      for (let v = top; v < top + width; v++) for (let u = left; u < left + width; u++) this.put(u, v, seen[2], colour);
    }
  }

  roundedBox(shape, colour) {
    const corners = VERTICES.map(({ normal, corner }) => {
      const seen = this.project(...place(shape, corner.map((sign, axis) => sign * shape[12 + axis] + shape[15] * normal[axis])));
      return seen && [...seen, 0.35 + 0.65 * Math.max(0, dot(place(shape, normal, 0), this.light))];
    });
    for (const [a, b, c] of TRIANGLES) if (corners[a] && corners[b] && corners[c]) this.triangle(corners[a], corners[b], corners[c], colour);
  }

  // Each corner is a pixel, its nearness and its brightness. One that faces away is left out.
  triangle(a, b, c, [red, green, blue]) {
    const area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1]);
    if (area < 1e-6) return;
    const [left, right] = [Math.max(0, Math.ceil(Math.min(a[0], b[0], c[0]))), Math.min(this.width - 1, Math.max(a[0], b[0], c[0]))];
    const [top, bottom] = [Math.max(0, Math.ceil(Math.min(a[1], b[1], c[1]))), Math.min(this.height - 1, Math.max(a[1], b[1], c[1]))];
    for (let v = top; v <= bottom; v++) {
      for (let u = left; u <= right; u++) {
        const ofB = ((u - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (v - a[1])) / area;
        const ofC = ((b[0] - a[0]) * (v - a[1]) - (u - a[0]) * (b[1] - a[1])) / area;
        const ofA = 1 - ofB - ofC;
        if (Math.min(ofA, ofB, ofC) < -1e-6) continue;
        const light = ofA * a[3] + ofB * b[3] + ofC * c[3];
        this.put(u, v, ofA * a[2] + ofB * b[2] + ofC * c[2], pack(light * red, light * green, light * blue));
      }
    }
  }
}
