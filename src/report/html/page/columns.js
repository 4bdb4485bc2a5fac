/* What the columns of a table show, and what one row shows when it is opened. */

/**
 * @typedef {object} Shown
 * @property {string} label
 * @property {string} type
 * @property {(row: Row) => any} value  What it is sorted by, and shows.
 * @property {(row: Row) => string} [hint]  For the pointer; otherwise the value in full.
 * @property {boolean} [hasBar]
 */

const COUNTER_LABELS = {bytes_loaded: 'loaded', bytes_stored: 'stored'};

/**
 * @param {string} key
 * @returns {string} "L1 misses" for "l1_misses"
 */
function labelOf(key) {
    return key
        .replace(/^~/, '')
        .replaceAll('_', ' ')
        .replace(/\bl(\d)\b/g, 'L$1');
}

/**
 * @param {Table} table
 * @param {string} id
 * @param {string} [label]
 * @returns {?Shown} Null if the table has no such column.
 */
function column(table, id, label) {
    const found = table.columns.find(candidate => candidate.id === id);
    if (!found) return null;
    return {
        label: label ?? COUNTER_LABELS[id] ?? (found.heading || labelOf(id)),
        type: found.type,
        value: row => row[id],
        hasBar: found.type === 'percent' && id.endsWith('share'),
    };
}

/** @type {Shown} */
const PLACE_COLUMN = {
    label: 'line',
    type: 'name',
    value: placeOf,
    hint: row => (row.file ? `${row.file}:${row.line ?? ''}` : ''),
};

/**
 * The counter that rows are ranked by with its share of the total, and the other usual ones.
 * @param {Table} table
 * @returns {Array<?Shown>}
 */
function counterColumns(table) {
    const totals = fieldsOf('totals'),
        leading = report.leading;
    const share = row => shareOf(row[leading], totals[leading]);
    const others = ['instructions', 'flops', 'bytes_loaded', 'bytes_stored'].filter(
        key => key !== leading && totals[key],
    );
    return [
        {label: 'share', type: 'percent', value: share, hasBar: true},
        ...[leading, ...others].map(key => column(table, key, labelOf(COUNTER_LABELS[key] ?? key))),
    ];
}

/**
 * The columns that the text report has: the names first, and then the numbers.
 * @param {Table} table
 * @returns {Array<?Shown>}
 */
function usualColumns(table) {
    const headed = table.columns.filter(each => each.heading !== null && each.type !== 'list');
    const isName = each => each.type === 'id' || TEXT_TYPES.has(each.type);
    const hasCounters = table.columns.some(each => each.id === report.leading && !each.heading);
    return [
        ...headed.filter(isName).map(each => column(table, each.id)),
        ...(hasCounters ? counterColumns(table) : []),
        ...headed.filter(each => !isName(each)).map(each => column(table, each.id)),
    ];
}

/**
 * A long name loses its end, unless that is the offset which tells unnamed functions apart.
 * @param {string} name
 * @returns {HTMLElement}
 */
function nameElement(name) {
    const offset = name.search(/\+0x[0-9a-f]+$/);
    return offset < 0
        ? make('bdi', name)
        : make('bdi', make('span', name.slice(0, offset)), name.slice(offset));
}

/**
 * @param {Shown} shown
 * @param {Row} row
 * @returns {HTMLElement}
 */
function tableCell(shown, row) {
    const value = shown.value(row),
        text = briefForm(shown.type, value);
    const cell = TEXT_TYPES.has(shown.type)
        ? make(`td.${shown.type}`, nameElement(text))
        : make('td.number', text);
    cell.title = shown.hint?.(row) ?? fullForm(shown.type, value);
    return shown.hasBar ? withBar(cell, value) : cell;
}

/**
 * @param {Column} list
 * @param {Row[]} items
 * @returns {?HTMLElement}
 */
function listValue(list, items) {
    if (!items.length) return null;
    const fields = list.fields.filter(field => field.key);
    const cells = item => fields.map(field => make('td', fullForm(field.type, item[field.id])));
    return make(
        'table.plain',
        make(
            'tr',
            fields.map(field => make('th', labelOf(field.key))),
        ),
        items.map(item => make('tr', cells(item))),
    );
}

/**
 * Everything that a row holds, with every digit.
 * @param {Table} table
 * @param {Row} row
 * @returns {HTMLElement}
 */
function rowInFull(table, row) {
    const keyed = table.columns.filter(each => each.key && row[each.id] !== null);
    return make(
        'div.in-full',
        definitions(
            keyed
                .filter(each => each.type !== 'list')
                .map(each => [labelOf(each.key), fullForm(each.type, row[each.id])]),
        ),
        definitions(
            keyed
                .filter(each => each.type === 'list')
                .map(each => [labelOf(each.key), listValue(each, row[each.id])]),
        ),
    );
}
