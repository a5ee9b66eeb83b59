// Delimited text as rows. Papa Parse finds the delimiter, once it has been shown where the table begins.

/** @typedef {{data: string[][], errors: {type: string}[], meta: {delimiter: string}}} Parsed */

/** @type {{parse: (text: string, options: object) => Parsed}} */
const papa = /** @type {any} */ (globalThis).Papa;

/** No text has it, so each line is one cell. */
const NONE = "\0";

/** @type {Record<string, string>} */
export const DELIMITERS = { comma: ",", semicolon: ";", tab: "\t", bar: "|", none: NONE };

/** The comma is asked about last, since it is also in numbers and in prose. */
const CANDIDATES = [["\t", ";", "|"], [","]];
const OPTIONS = { newline: "\n", skipEmptyLines: true };
const MAX_TITLE_LINES = 8;
const SAMPLE_CHARACTERS = 100_000;
const SAMPLE_ROWS = 10;

/** The short sample is for a small table with a line of another shape beneath it. */
const SAMPLE_LINES = [Infinity, 3];

/**
 * @param {string[]} lines
 * @param {string[]} delimitersToGuess
 */
function sample(lines, delimitersToGuess) {
  return papa.parse(lines.join("\n"), { ...OPTIONS, preview: SAMPLE_ROWS, delimitersToGuess });
}

/**
 * The delimiter of the first rows that are all as wide, past any title.
 * @param {string[]} lines
 * @param {number} most
 */
function evenDelimiter(lines, most) {
  for (let skipped = 0; skipped <= MAX_TITLE_LINES; skipped++) {
    for (const candidates of CANDIDATES) {
      const { data, errors, meta } = sample(lines.slice(skipped, skipped + most), candidates);
      const isEven = errors.length === 0 && data.every((row) => row.length === data[0].length);
      // Beneath a title comes a heading. A number there means that the "title" heads a single column.
      const hasHeading = data.length > 1 && !/^[-+]?[\d. ]+,\d+\s*\W?$/.test(data[0].join(meta.delimiter));
      if (isEven && (skipped === 0 || hasHeading)) return meta.delimiter;
    }
  }
}

/** @param {string} text */
function detect(text) {
  const lines = text.slice(0, SAMPLE_CHARACTERS).split("\n");
  const { errors, meta } = sample(lines, CANDIDATES.flat());
  const uneven = errors.some((error) => error.type === "Delimiter") ? NONE : meta.delimiter;
  return SAMPLE_LINES.map((most) => evenDelimiter(lines, most)).find(Boolean) ?? uneven;
}

/**
 * @param {string} content
 * @param {string} [chosen] the delimiter, if the person or the file's ending names it
 */
export function readTable(content, chosen) {
  // Excel's way to name the delimiter.
  const [line = "", named] = /^sep=(.)\r?\n/.exec(content) ?? [];
  const text = content.slice(line.length).replace(/\r\n?/g, "\n");
  const delimiter = chosen ?? named ?? detect(text);
  const { data, errors } = papa.parse(text, { ...OPTIONS, delimiter });
  const start = data.slice(0, MAX_TITLE_LINES + 1).findIndex((row) => row.slice(1).some((cell) => cell !== ""));
  // With nothing beneath it, that row is no heading.
  const titles = data.splice(0, start < data.length - 1 ? Math.max(0, start) : 0).map((row) => row[0]);
  return {
    delimiter,
    titles: titles.filter(Boolean),
    data,
    hasStrayQuote: errors.some((error) => error.type === "Quotes"),
  };
}
