/* Access patterns and data objects. */

/** @returns {Child[]} */
function patternsSection() {
    return [
        absence('patterns', 'the strides, gathers and scatters'),
        titledTable('patterns_classes'),
        titledTable('patterns_ranked', table => [
            PLACE_COLUMN,
            ...[
                'function',
                'access',
                '~pattern',
                'share',
                'accesses',
                'element_bytes',
                'address',
            ].map(id => column(table, id)),
        ]),
    ];
}

/**
 * @param {Row} object
 * @returns {string} Its name, and where it was allocated.
 */
function objectName(object) {
    return placeOf(object) ? `${object.name} (${placeOf(object)})` : object.name;
}

/**
 * @param {Table} table
 * @returns {Array<?Shown>}
 */
function trafficColumns(table) {
    return [
        '~share',
        'bytes_loaded',
        'bytes_stored',
        'l1_misses',
        'l2_misses',
        'l3_misses',
        'l4_misses',
    ].map(id => column(table, id));
}

/** @returns {Child[]} */
function objectsSection() {
    const names = new Map(view('objects')?.rows.map(object => [object.id, objectName(object)]));
    return [
        absence('objects', 'the traffic of each array and allocation'),
        titledTable('objects', table => [
            column(table, 'id', '#'),
            {label: 'object', type: 'name', value: objectName},
            column(table, '~kind'),
            column(table, 'peak_live_bytes'),
            ...trafficColumns(table),
        ]),
        foldedTable('objects_lines', table => [
            column(table, 'object', '#'),
            {label: 'object', type: 'name', value: row => names.get(row.object) ?? row.name},
            PLACE_COLUMN,
            column(table, 'function'),
            ...trafficColumns(table),
        ]),
    ];
}
