/**
 * Turn a title into the last part of a URL.
 *
 * Accents are dropped, and each run of other characters becomes one separator.
 *
 * @param title - The text to convert.
 * @param separator - What stands between words.
 * @returns The words in lower case, or an empty string if there are none.
 */
export function slugify(title: string, separator = "-"): string {
  const plain = title.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain.match(/[a-z0-9]+/g) ?? [];
  return words.join(separator);
}

/** Shortens text. */
export function truncate(text: string, limit: number, ellipsis = "…"): string {
  if (limit <= ellipsis.length) {
    throw new RangeError("the limit leaves no room for text");
  }
  if (text.length <= limit) {
    return text;
  }
  const cut = text.slice(0, limit - ellipsis.length);
  const lastSpace = cut.lastIndexOf(" ");
  return (lastSpace > 0 ? cut.slice(0, lastSpace) : cut) + ellipsis;
}

export function readingMinutes(text: string, wordsPerMinute = 230): number {
  const words = text.split(/\s+/).filter(Boolean).length;
  return words === 0 ? 0 : Math.ceil(words / wordsPerMinute);
}
