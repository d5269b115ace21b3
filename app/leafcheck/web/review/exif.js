// A shrunk photo has lost its Exif, where the service reads the capture time. Put it back.

const [START_OF_IMAGE, APP1, START_OF_SCAN] = [0xffd8, 0xffe1, 0xffda];
const [EXIF, LITTLE_ENDIAN, ORIENTATION] = [0x45786966, 0x4949, 0x0112];
const TIFF_START = 10;

/** The `shrunk` JPEG with the Exif of `file`; or null if that is not a well-formed JPEG. */
export async function withExifOf(file, shrunk) {
  try {
    const bytes = new DataView(await file.arrayBuffer());
    if (bytes.getUint16(0) !== START_OF_IMAGE) return null;
    for (let at = 2, end; bytes.getUint16(at) !== START_OF_SCAN; at = end) {
      if (bytes.getUint8(at) !== 0xff) return null;
      end = at + 2 + bytes.getUint16(at + 2);
      if (bytes.getUint16(at) !== APP1 || bytes.getUint32(at + 4) !== EXIF) continue;
      const segment = bytes.buffer.slice(at, end);
      setUpright(new DataView(segment, TIFF_START));
      return new Blob([shrunk.slice(0, 2), segment, shrunk.slice(2)], { type: "image/jpeg" });
    }
    return shrunk;
  } catch {
    return null;
  }
}

/** Shrinking has already turned the pixels. */
function setUpright(tiff) {
  const isLittle = tiff.getUint16(0) === LITTLE_ENDIAN;
  const directory = tiff.getUint32(4, isLittle);
  for (let index = 0; index < tiff.getUint16(directory, isLittle); index++) {
    const entry = directory + 2 + 12 * index;
    if (tiff.getUint16(entry, isLittle) === ORIENTATION) tiff.setUint16(entry + 8, 1, isLittle);
  }
}
