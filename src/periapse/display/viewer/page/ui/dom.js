// Text reaches the page through `textContent` and `value` alone, so a name stays text.

/**
 * @template {Element} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no ${kind.name} "${id}".`);
  return found;
}

/** @type {(id: string) => HTMLElement} */
export const part = (id) => element(id, HTMLElement);
/** @type {(id: string) => HTMLInputElement} */
export const input = (id) => element(id, HTMLInputElement);
/** @type {(id: string) => HTMLButtonElement} */
export const button = (id) => element(id, HTMLButtonElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 */
export function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Writing the same text again would still cost a layout.
 * @param {Element} target
 * @param {string} text
 */
export function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/**
 * @param {HTMLElement} target
 * @param {unknown} shown
 */
export function show(target, shown) {
  if (target.hidden === Boolean(shown)) target.hidden = !shown;
}

/**
 * @param {Element} target
 * @param {boolean} pressed
 */
export function press(target, pressed) {
  if (target.ariaPressed !== `${pressed}`) target.ariaPressed = `${pressed}`;
}

/**
 * Not while someone is typing there.
 * @param {HTMLInputElement} field
 * @param {string} text
 */
export function fill(field, text) {
  if (field !== document.activeElement && field.value !== text) field.value = text;
}

/**
 * A group of radio buttons.
 * @param {string} name
 * @param {(value: string) => void} chosen
 * @returns {(value: string | null) => void} It sets the choice.
 */
export function choices(name, chosen) {
  const radios = /** @type {NodeListOf<HTMLInputElement>} */ (document.getElementsByName(name));
  for (const radio of radios) radio.addEventListener("change", () => chosen(radio.value));
  return (value) => {
    for (const radio of radios) radio.checked = radio.value === value;
  };
}
