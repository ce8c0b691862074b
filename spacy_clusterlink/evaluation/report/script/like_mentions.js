// Which other mentions a decision is for.

const WORD_CHARACTER = "[\\p{L}\\p{N}\\p{M}]";
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

/** Where the text stands as whole words, and is neither a predicted mention nor cuts into one. */
function unmarkedPlaces(written) {
  const words = oneLine(written);
  if (!words) return [];
  const like = likeText(words);
  const escaped = words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replaceAll(" ", "\\s+");
  const pattern = new RegExp(
    UNSPACED.test(words) ? escaped : `(?<!${WORD_CHARACTER})${escaped}(?!${WORD_CHARACTER})`,
    "giu",
  );
  return documents.flatMap((doc) => {
    const found = [];
    let [unit, start] = [0, 0];
    for (const { 0: match, index } of doc.text.matchAll(pattern)) {
      start += codePoints(doc.text.slice(unit, index));
      unit = index;
      const end = start + codePoints(match);
      const isInside = (other) => start <= other.start && other.end <= end && other.end - other.start < end - start;
      const isInTheWay = (other) => other.ref && other.start < end && start < other.end && !isInside(other);
      if (likeText(match) === like && !mentionsOf(doc).some(isInTheWay)) found.push(mentionAt(doc, start, end));
    }
    return found;
  });
}

const MAX_LIKE_LENGTH = 1000; // a longer pattern may not compile

/** The mention and its likes: its group if it was predicted, and else the other places of its text. */
function likeMentions(mention) {
  if (mention.ref) return mention.group ? membersOf(mention.group) : [mention];
  if (!mention.likes) {
    const places = mention.end - mention.start > MAX_LIKE_LENGTH ? [] : unmarkedPlaces(textOf(mention));
    for (const place of places) place.likes = places;
    mention.likes ??= [mention, ...places];
  }
  return mention.likes;
}

/** The others that a decision on this mention would cover. An exception that the curator has made stays. */
function followers(mention) {
  const id = correctionOf(mention)?.id;
  return likeMentions(mention).filter(
    (other) => other !== mention && [undefined, id].includes(correctionOf(other)?.id),
  );
}

let groupsByText = null;

/** The groups with the same text and another link. `learn` would carry a correction to them too. */
function rivalGroups(mention) {
  if (!groupsByText) {
    groupsByText = new Map();
    for (const group of groups) {
      const like = likeText(textOf(firstOf(group)));
      if (!groupsByText.has(like)) groupsByText.set(like, []);
      groupsByText.get(like).push(group);
    }
  }
  return (groupsByText.get(likeText(textOf(mention))) ?? []).filter((group) => group !== mention.group);
}

const isOf = (mention, ref) => mention.ref === ref || shownRef(mention) === ref;
const mentionsWhere = (test) => documents.flatMap((doc) => shownMentions(doc).filter(test));
