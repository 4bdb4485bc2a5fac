/* The counts by function, line, module and region. */

/**
 * Only where a run-time of MPI or OpenMP has a part.
 * @param {Table} table
 * @returns {?Shown}
 */
function workColumn(table) {
    return table.rows.some(row => row.work !== 'own') ? column(table, 'work', 'work') : null;
}

/**
 * @param {Table} table
 * @returns {Array<?Shown>}
 */
function functionColumns(table) {
    return [
        column(table, 'name'),
        ...counterColumns(table),
        column(table, 'calls'),
        column(table, 'unique_bytes', 'distinct data'),
        column(table, 'module'),
        workColumn(table),
    ];
}

/** @returns {Child[]} */
function functionsSection() {
    const table = view('functions');
    return [
        heading(
            'p.remark',
            "A function's counts leave out those that it calls. " +
                'Choose a row to see every digit.',
            table.marks,
        ),
        new SortableTable(table, functionColumns(table)).element,
        titledTable('uninstrumented'),
        titledTable('regions'),
        foldedTable('call_paths_functions'),
        foldedTable('lines', lines => [
            PLACE_COLUMN,
            column(lines, 'function'),
            workColumn(lines),
            ...counterColumns(lines),
        ]),
        foldedTable('modules'),
        absence('call-paths', 'counts with the callees included'),
    ];
}
