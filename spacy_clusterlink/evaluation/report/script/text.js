// Functions of strings.

const number = (count) => count.toLocaleString("en");
const counted = (count, unit) => `${number(count)} ${unit}${count === 1 ? "" : "s"}`;
const oneLine = (text) => text.replace(/[\s\x00-\x1f\x7f-\x9f\ufeff]+/g, " ").trim();
const folded = (text) =>
  text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "");
const termsOf = (query) => folded(query).split(/\s+/).filter(Boolean);
const howMany = (text, pattern) => text.match(pattern)?.length ?? 0;

/** Offsets count code points, as Python's do. JavaScript's strings count UTF-16 units. */
const codePoints = (text) => text.length - howMany(text, /[\ud800-\udbff]/g);

/** What like mentions share, as `like_text` in review_order.py gives it. */
function likeText(written) {
  const text = oneLine(written);
  const isAcronym =
    codePoints(text) <= 10 &&
    !text.includes(" ") &&
    /.\p{Lu}/u.test(text) &&
    howMany(text, /\p{L}/gu) <= 6 &&
    howMany(text, /\p{Ll}/gu) <= 3;
  return isAcronym ? text : text.toLowerCase();
}

/** FNV-1a, as 16 hexadecimal digits. */
function hashOf(text) {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, "0");
}
