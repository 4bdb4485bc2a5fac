/* Numbers and names as people read them. The rules are those of the text report. */

const DECIMAL_PREFIXES = ['', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
const exactFormat = new Intl.NumberFormat('en-US', {maximumFractionDigits: 3});

/**
 * @param {Count} value
 * @returns {string} "1,234,567"
 */
function exact(value) {
    return exactFormat.format(value);
}

/**
 * @param {number} value
 * @returns {string}
 */
function threeDigits(value) {
    return value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

/**
 * @param {Count} amount
 * @param {string} [unit]
 * @returns {string} "1.23 M", or "1.23 MB" for the unit "B"
 */
function scaled(amount, unit = '') {
    let value = Number(amount),
        step = 0;
    for (; value >= 999.5 && step + 1 < DECIMAL_PREFIXES.length; step++) value /= 1000;
    const digits = step === 0 && Number.isInteger(value) ? value : threeDigits(value);
    return `${digits} ${DECIMAL_PREFIXES[step]}${unit}`.trim();
}

/**
 * @param {Count} bytes
 * @returns {string} "32 KiB"
 */
function size(bytes) {
    let value = Number(bytes),
        step = 0;
    for (; value >= 1024 && step + 1 < BINARY_UNITS.length; step++) value /= 1024;
    return `${Number.isInteger(value) ? value : threeDigits(value)} ${BINARY_UNITS[step]}`;
}

/**
 * @param {number} fraction
 * @returns {string} Only nothing is "0%", and only everything "100%".
 */
function percent(fraction) {
    if (fraction === 0 || fraction === 1) return `${100 * fraction}%`;
    if (fraction < 0.0005) return '<0.1%';
    return fraction >= 0.9995 && fraction < 1 ? '>99.9%' : `${(100 * fraction).toFixed(1)}%`;
}

/**
 * @param {Count} part
 * @param {Count} whole
 * @returns {?number}
 */
function shareOf(part, whole) {
    return Number(whole) ? Number(part) / Number(whole) : null;
}

/**
 * @param {number} value
 * @returns {string}
 */
function seconds(value) {
    if (value === 0 || value >= 0.9995) return `${threeDigits(value)} s`;
    if (value >= 0.9995e-3) return `${threeDigits(value * 1e3)} ms`;
    return value >= 0.9995e-6
        ? `${threeDigits(value * 1e6)} \u00b5s`
        : `${threeDigits(value * 1e9)} ns`;
}

/**
 * @param {number} value
 * @returns {string} About three digits.
 */
function real(value) {
    if (Math.abs(value) >= 999.5) return exact(Math.round(value));
    return value === 0 ? '0' : value.toPrecision(3);
}

/**
 * @param {Count} number
 * @param {string} noun
 * @returns {string} "1 loop", "1,200 loops"
 */
function several(number, noun) {
    return `${exact(number)} ${noun}${Number(number) === 1 ? '' : 's'}`;
}

/**
 * @param {string} text
 * @param {number} length
 * @returns {string}
 */
function shortened(text, length) {
    return text.length > length ? `${text.slice(0, length - 1)}\u2026` : text;
}

/**
 * @param {string} path
 * @returns {string}
 */
function baseName(path) {
    return path.slice(path.lastIndexOf('/') + 1);
}

/**
 * @param {Row} row  With `file` and `line`.
 * @returns {?string} "spmv.c:15"
 */
function placeOf(row) {
    return row.file ? baseName(row.file) + (row.line ? `:${row.line}` : '') : null;
}

/** @type {Record<string, (value: any) => string>} By a column's type. */
const BRIEF_FORMS = {
    count: scaled,
    bytes: value => scaled(value, 'B'),
    size,
    percent,
    real,
    seconds,
    flop_rate: value => scaled(value, 'flop/s'),
    byte_rate: value => scaled(value, 'B/s'),
    flag: value => (value ? 'yes' : 'no'),
    file: baseName,
};

/**
 * @param {string} type
 * @param {any} value
 * @returns {string}
 */
function briefForm(type, value) {
    return value === null || value === undefined ? '' : (BRIEF_FORMS[type] ?? String)(value);
}

/**
 * @param {string} type
 * @param {any} value
 * @returns {string} With every digit of a count, and the whole of a path.
 */
function fullForm(type, value) {
    if (value === null || value === undefined || typeof value === 'string') return value ?? '';
    if (type === 'count') return exact(value);
    return type === 'bytes' || type === 'size' ? `${exact(value)} B` : briefForm(type, value);
}
