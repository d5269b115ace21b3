// Decodes a photo once, and answers with a copy to upload and a thumbnail. See shrink.js.

const UPLOAD_SIDE = 640; // the short side; several times what the model sees
const THUMBNAIL_SIDE = 320;
const SMALL_BYTES = 200_000;

// One at a time: six decoded photos at once can exhaust a phone's memory.
let turn = Promise.resolve();

onmessage = ({ data: { id, file } }) => {
  turn = turn
    .then(() => copiesOf(file))
    .catch(() => ({}))
    .then((copies) => postMessage({ id, ...copies }));
};

async function copiesOf(file) {
  if (!(await canvasIsFaithful())) return {};
  const photo = await createImageBitmap(file, { imageOrientation: "from-image" });
  try {
    const canvas = scaled(photo, UPLOAD_SIDE);
    const copy = file.size > SMALL_BYTES ? await encoded(canvas, 0.92) : file;
    const smaller = copy.size < file.size ? copy : null;
    // Browsers ignore the rotation of some other formats, such as WebP. The service doesn't.
    if (!smaller && !(await isJpeg(file))) return {};
    return {
      smaller,
      thumbnail: await encoded(scaled(canvas, THUMBNAIL_SIDE), 0.8),
    };
  } finally {
    photo.close();
  }
}

async function isJpeg(file) {
  const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
  return first === 0xff && second === 0xd8;
}

/** Firefox and Tor hand back noise or blank pixels when they resist fingerprinting. */
async function canvasIsFaithful() {
  const colour = [60, 140, 200, 255];
  const probe = new OffscreenCanvas(8, 8).getContext("2d");
  probe.fillStyle = `rgb(${colour.slice(0, 3)})`;
  probe.fillRect(0, 0, 8, 8);
  probe.drawImage(await createImageBitmap(await encoded(probe.canvas, 0.92)), 0, 0);
  const { data } = probe.getImageData(0, 0, 8, 8);
  return data.every((value, at) => Math.abs(value - colour[at % 4]) <= 8);
}

/** By halves: Firefox has no imageSmoothingQuality, and in a longer step would skip pixels. */
function scaled(source, shortSide) {
  const scale = Math.min(1, shortSide / Math.min(source.width, source.height));
  const size = [source.width, source.height].map((side) => Math.round(side * scale));
  let copy = source;
  while (copy.width > 2 * size[0]) copy = drawn(copy, copy.width >> 1, copy.height >> 1);
  return drawn(copy, ...size);
}

function drawn(source, width, height) {
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext("2d");
  // JPEG has no transparency, and would turn it black.
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.drawImage(source, 0, 0, width, height);
  return canvas;
}

const encoded = (canvas, quality) => canvas.convertToBlob({ type: "image/jpeg", quality });
