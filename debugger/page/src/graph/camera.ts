// Panning and zooming. It moves the drawing directly, since rendering again would be too slow.
import type { Rect } from "./layout.ts";

const LEAST_SCALE = 0.03;
const MOST_SCALE = 3;
/** Text is hard to read below this. */
const READABLE_SCALE = 0.8;
const MARGIN = 64;

export class Camera {
  readonly #frame: SVGSVGElement;
  #x = 0;
  #y = 0;
  #scale = 1;

  /** It moves the first group of `frame`. */
  constructor(frame: SVGSVGElement) {
    this.#frame = frame;
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    frame.addEventListener("pointermove", (event) => {
      const isDragging = frame.hasPointerCapture(event.pointerId);
      // A hand that shakes a little still clicks.
      if (event.buttons !== 1 || (!isDragging && Math.hypot(event.movementX, event.movementY) < 2))
        return;
      frame.setPointerCapture(event.pointerId);
      this.pan(event.movementX, event.movementY);
    });
  }

  pan(dx: number, dy: number): void {
    this.#set(this.#x + dx, this.#y + dy, this.#scale);
  }

  /** The point (x, y) of the frame stays where it is. */
  zoom(factor: number, x = this.#frame.clientWidth / 2, y = this.#frame.clientHeight / 2): void {
    const scale = Math.min(Math.max(this.#scale * factor, LEAST_SCALE), MOST_SCALE);
    const ratio = scale / this.#scale;
    this.#set(x - (x - this.#x) * ratio, y - (y - this.#y) * ratio, scale);
  }

  /** Shows all of `rect`, or if that would be unreadable and `whole` is not set, its top. */
  fit(rect: Rect, whole: boolean): void {
    const { clientWidth: width, clientHeight: height } = this.#frame;
    const fitting = Math.min((width - MARGIN) / rect.width, (height - 2 * MARGIN) / rect.height, 1);
    const scale = Math.max(fitting, whole ? LEAST_SCALE : READABLE_SCALE);
    const top = Math.max((height - rect.height * scale) / 2, MARGIN);
    this.#set(width / 2 - (rect.x + rect.width / 2) * scale, top - rect.y * scale, scale);
  }

  /** Brings `rect` to the middle, unless it is in view. */
  reveal(rect: Rect): void {
    const { clientWidth: width, clientHeight: height } = this.#frame;
    const [left, top] = [this.#x + rect.x * this.#scale, this.#y + rect.y * this.#scale];
    const [right, bottom] = [left + rect.width * this.#scale, top + rect.height * this.#scale];
    if (left >= 0 && top >= MARGIN && right <= width && bottom <= height - MARGIN) return;
    this.#scale = Math.max(this.#scale, READABLE_SCALE);
    const x = width / 2 - (rect.x + rect.width / 2) * this.#scale;
    const y = Math.max((height - rect.height * this.#scale) / 2, MARGIN) - rect.y * this.#scale;
    this.#set(x, y, this.#scale);
  }

  /** Keeps the top left corner of something that a new layout has moved. */
  follow(before: Rect, after: Rect): void {
    this.pan((before.x - after.x) * this.#scale, (before.y - after.y) * this.#scale);
  }

  /** As in Netron, the wheel scrolls, and with Ctrl or a pinch it zooms. */
  #wheel(event: WheelEvent): void {
    event.preventDefault();
    const { left, top } = this.#frame.getBoundingClientRect();
    if (event.ctrlKey || event.metaKey) {
      const turn = Math.min(Math.max(event.deltaY, -25), 25);
      this.zoom(Math.exp(-turn / 100), event.clientX - left, event.clientY - top);
    } else {
      this.pan(-event.deltaX, -event.deltaY);
    }
  }

  #set(x: number, y: number, scale: number): void {
    [this.#x, this.#y, this.#scale] = [x, y, scale];
    this.#frame
      .querySelector("g")
      ?.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  }
}
