import { SPACE } from '../ascii.ts';

/** Room for this many chunks makes moving the unread bytes to the front rare. */
const SPARE_CHUNKS = 8;

/** The part of a stream that is being read. Bytes before `at` are dropped as more arrive. */
export class ByteWindow {
  bytes: Buffer = Buffer.alloc(0);
  at = 0;
  #storage: Buffer = this.bytes;
  #dropped: number;
  #ended = false;
  readonly #chunks: AsyncIterator<Buffer>;

  constructor(chunks: AsyncIterable<Buffer>, offset: number) {
    this.#chunks = chunks[Symbol.asyncIterator]();
    this.#dropped = offset;
  }

  get offset(): number {
    return this.#dropped + this.at;
  }

  get available(): number {
    return this.bytes.length - this.at;
  }

  /** Reads until that many bytes are available. False if the stream ends first. */
  async fill(count: number): Promise<boolean> {
    while (this.available < count && !this.#ended) {
      const next = await this.#chunks.next();
      if (next.done) this.#ended = true;
      else this.#append(next.value);
    }
    return this.available >= count;
  }

  /** Moves to the next byte that is neither white space nor a control code and returns it; undefined at the end. */
  async peek(): Promise<number | undefined> {
    do {
      const { bytes } = this;
      let { at } = this;
      while (at < bytes.length && (bytes[at] ?? 0) <= SPACE) at++;
      this.at = at;
    } while (this.available === 0 && (await this.fill(1)));
    return this.bytes[this.at];
  }

  async take(byte: number): Promise<boolean> {
    if ((await this.peek()) !== byte) return false;
    this.at++;
    return true;
  }

  #append(chunk: Buffer): void {
    let length = this.bytes.length;
    if (length + chunk.length > this.#storage.length) {
      const needed = this.available + chunk.length;
      if (needed * 1.25 > this.#storage.length)
        this.#storage = Buffer.allocUnsafe(Math.max(chunk.length * SPARE_CHUNKS, needed * 2));
      length = this.bytes.copy(this.#storage, 0, this.at);
      this.#dropped += this.at;
      this.at = 0;
    }
    this.bytes = this.#storage.subarray(0, length + chunk.copy(this.#storage, length));
  }
}
