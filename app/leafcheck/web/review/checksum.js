// What a photo is known by. crypto.subtle is missing over plain HTTP, so this is zlib's CRC-32.

// TABLE[256 * n + byte] is the remainder of that byte followed by n zero bytes.
const TABLE = new Int32Array(8 * 256).map((_, index) => {
  let crc = index & 255;
  for (let bit = 0; bit < 8 * (1 + (index >> 8)); bit++)
    crc = (crc >>> 1) ^ (-(crc & 1) & 0xedb88320);
  return crc;
});

const remainder = (word, zeros) =>
  TABLE[256 * (zeros + 3) + (word & 255)] ^
  TABLE[256 * (zeros + 2) + ((word >>> 8) & 255)] ^
  TABLE[256 * (zeros + 1) + ((word >>> 16) & 255)] ^
  TABLE[256 * zeros + (word >>> 24)];

/** As "crc32-89abcdef-20480", with the size last. */
export function checksumOf(buffer) {
  const [bytes, size] = [new DataView(buffer), buffer.byteLength];
  let [crc, at] = [-1, 0];
  for (; at + 8 <= size; at += 8) {
    crc = remainder(crc ^ bytes.getInt32(at, true), 4) ^ remainder(bytes.getInt32(at + 4, true), 0);
  }
  for (; at < size; at++) crc = (crc >>> 8) ^ TABLE[(crc ^ bytes.getUint8(at)) & 255];
  return `crc32-${(~crc >>> 0).toString(16).padStart(8, "0")}-${size}`;
}
