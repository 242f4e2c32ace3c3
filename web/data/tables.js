// Reads the tables that src/page/tables.c writes; tables.h there describes the bytes.

/** @typedef {Record<string, Record<string, Float64Array | Uint32Array | string[]>>} Tables */

const WIDE = 'n'.charCodeAt(0);
const DELTA = 'd'.charCodeAt(0);
const TEXT = 't'.charCodeAt(0);

class Reader {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  /** Multiplies where C would shift, since JavaScript shifts only 32 bits. */
  number() {
    let byte = this.bytes[this.at++];
    let value = byte & 127;
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  block() {
    const size = this.number();
    this.at += size;
    return this.bytes.subarray(this.at - size, this.at);
  }
}

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

/** @param {Uint8Array} bytes @param {number} encoding @param {number} rows */
function readColumn(bytes, encoding, rows) {
  if (encoding === TEXT) return utf8.decode(bytes).split('\0', rows);
  const values =
    encoding === WIDE || encoding === DELTA ? new Float64Array(rows) : new Uint32Array(rows);
  const reader = new Reader(bytes);
  // Most columns have only small numbers, which are their own bytes.
  if (bytes.length === rows) values.set(bytes);
  else for (let row = 0; row < rows; row++) values[row] = reader.number();
  if (encoding === DELTA) {
    for (let row = 0, sum = 0; row < rows; row++) {
      const zigzag = values[row];
      const half = Math.ceil(zigzag / 2);
      values[row] = sum += half * 2 === zigzag ? half : -half;
    }
  }
  return values;
}

/** @param {string} base64 */
async function inflate(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new DecompressionStream('deflate');
  const [, plain] = await Promise.all([
    write(stream.writable.getWriter(), packed),
    new Response(stream.readable).arrayBuffer(),
  ]);
  return new Uint8Array(plain);
}

/** @param {WritableStreamDefaultWriter} writer @param {Uint8Array} bytes */
async function write(writer, bytes) {
  await writer.write(bytes);
  await writer.close();
}

/** @param {string} base64 @returns {Promise<Tables>} */
export async function readTables(base64) {
  const reader = new Reader(await inflate(base64));
  /** @type {Tables} */
  const tables = {};
  while (reader.at < reader.bytes.length) {
    const table = (tables[utf8.decode(reader.block())] ??= {});
    const name = utf8.decode(reader.block());
    const encoding = reader.number();
    const rows = reader.number();
    table[name] = readColumn(reader.block(), encoding, rows);
  }
  return tables;
}

/**
 * A small table as one object per row. A table that was not written has no rows.
 * @template Row
 * @param {Tables[string] | undefined} table
 * @returns {Row[]}
 */
export function rowsOf(table) {
  const columns = Object.entries(table ?? {});
  return Array.from({ length: columns[0]?.[1].length ?? 0 }, (_, row) => {
    /** @type {Record<string, number | string>} */
    const cells = {};
    for (const [name, values] of columns) cells[name] = values[row];
    return /** @type {Row} */ (cells);
  });
}
