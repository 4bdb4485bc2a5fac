/* The report's data, as the C files beside this folder write it. */

/**
 * @typedef {number | bigint} Count  A bigint only past 2^53.
 * @typedef {Record<string, any>} Row  By the columns' ids.
 * @typedef {{id: string, key: ?string, heading: ?string, type: string, fields?: Column[]}} Column
 * @typedef {{title: string, marks: string, columns: Column[], rows: Row[], cut: number}} Table
 */

const report = JSON.parse(document.getElementById('data').textContent);

const TEXT_TYPES = new Set(['word', 'name', 'path', 'file']);

/**
 * @param {number | string} value  Digits, if a number would have lost some.
 * @returns {Count}
 */
function count(value) {
    return typeof value === 'string' ? BigInt(value) : value;
}

/**
 * @param {?number} number
 * @returns {?string}
 */
function word(number) {
    return number === null ? null : report.words[number];
}

/**
 * @param {Column} column
 * @param {any} value
 * @returns {any}
 */
function readCell(column, value) {
    if (value === null || TEXT_TYPES.has(column.type)) return word(value);
    if (typeof value === 'string' && /^-?\d{16,}$/.test(value)) return count(value);
    if (column.type !== 'list') return value;
    const items = [];
    for (let at = 0; at < value.length; at += column.fields.length) {
        items.push(readRow(column.fields, value.slice(at, at + column.fields.length)));
    }
    return items;
}

/**
 * @param {Column[]} columns
 * @param {any[]} cells
 * @returns {Row}
 */
function readRow(columns, cells) {
    const row = {};
    columns.forEach((column, index) => {
        row[column.id] = readCell(column, cells[index]);
    });
    return row;
}

/**
 * A column that only the text report has lacks a key. Its id is its heading after a tilde.
 * @param {any} column
 * @returns {Column}
 */
function readColumn(column) {
    return {
        ...column,
        id: column.key ?? `~${column.heading}`,
        fields: column.fields?.map(readColumn),
    };
}

/**
 * @param {any} stored
 * @returns {?Table}
 */
function readTable(stored) {
    if (!stored) return null;
    const columns = stored.columns.map(readColumn);
    return {...stored, columns, rows: stored.rows.map(cells => readRow(columns, cells))};
}

/** @type {Map<string, ?Table>} */
const tablesRead = new Map();

/**
 * @param {string} name  As for --by.
 * @returns {?Table} Null if the profile lacks the view.
 */
function view(name) {
    if (!tablesRead.has(name)) tablesRead.set(name, readTable(report.tables[name]));
    return tablesRead.get(name);
}

/**
 * @param {string} name  Of a view that has one row.
 * @returns {Row | undefined}
 */
function fieldsOf(name) {
    return view(name)?.rows[0];
}
