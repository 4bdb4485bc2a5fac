/* The miss curve, and the modelled caches. */

/**
 * Marks the sizes of the caches that --cache modelled.
 * @param {any} plot
 */
function drawCacheSizes({ctx, scales: {x}, chartArea: {top, bottom}}) {
    for (const {level, bytes} of view('cache_levels')?.rows ?? []) {
        if (bytes < x.min || bytes > x.max) continue;
        const at = x.getPixelForValue(bytes);
        ctx.fillStyle = colour('faint');
        ctx.fillRect(at, top, 1, bottom - top);
        drawLabel(ctx, `L${level}`, at - 4, top + 10, colour('ink'), 'right');
    }
}

/**
 * @param {Row[]} curve
 * @returns {object}
 */
function missChart(curve) {
    const data = curve.map(row => ({x: Number(row.bytes), y: row.miss_ratio, row}));
    const hint = ({raw}) => `${size(raw.x)}: ${percent(raw.y)} miss (${exact(raw.row.misses)})`;
    return {
        type: 'scatter',
        data: {
            datasets: [
                {
                    data,
                    showLine: true,
                    borderColor: seriesColour(0),
                    backgroundColor: seriesColour(0),
                    borderWidth: 2,
                    pointRadius: 2.5,
                    clip: 5,
                },
            ],
        },
        plugins: [{id: 'caches', beforeDatasetsDraw: drawCacheSizes}],
        options: {
            interaction: {mode: 'nearest', intersect: false},
            scales: {
                x: powerAxis(
                    'cache size',
                    size,
                    4,
                    data[0].x,
                    Math.max(data.at(-1).x, 4 * data[0].x),
                ),
                y: axis('miss ratio', value => tickForm(percent(value)), {min: 0}),
            },
            plugins: {legend: {display: false}, tooltip: {callbacks: {label: hint}}},
        },
    };
}

/** @returns {?HTMLElement} */
function missCurveCard() {
    const curve = view('reuse_curve'),
        summary = fieldsOf('reuse_summary');
    if (!curve) return null;
    if (!summary.touches)
        return make('p.absent', 'Nothing was touched, so there is no miss curve.');
    return make(
        'div.card',
        heading('h3', 'Miss curve', curve.marks),
        chart('The miss ratio by cache size. A table below has the figures.', () =>
            missChart(curve.rows),
        ),
        make(
            'p.remark',
            `A fully associative LRU cache with lines of ${size(summary.line_bytes)}, over ` +
                `${exact(summary.touches)} touches by ` +
                `${summary.accesses.replace('both', 'loads and stores')}. ` +
                `${exact(summary.cold)} of those were first touches, which always miss.`,
        ),
    );
}

/** @returns {?HTMLElement} */
function cacheModelRemark() {
    const model = fieldsOf('cache_totals');
    if (!view('cache_levels')?.rows.length) return null;
    const whose = {
        host: "The host's caches",
        user: 'The caches of --cache-levels',
        default: 'Default caches',
    };
    return make(
        'p.remark',
        `${whose[model.source]}, modelled as LRU with lines of ${size(model.line_bytes)} and no ` +
            'prefetching.',
        model.share > 1 && ` The sizes of shared levels are 1/${model.share} of the whole.`,
    );
}

/** @returns {Child[]} */
function cachesSection() {
    const attributed = fieldsOf('reuse_summary')?.cache_bytes;
    if (attributed) report.tables.reuse_lines.title += `, in a cache of ${size(attributed)}`;
    return [
        absence('reuse', 'the miss curve'),
        absence('cache', 'the misses and traffic of each level'),
        absence('footprint', 'the amount of distinct data'),
        missCurveCard(),
        titledTable('cache_levels'),
        cacheModelRemark(),
        foldedTable('cache_lines'),
        foldedTable('reuse_lines'),
        foldedTable('reuse_curve'),
        foldedTable('footprint_coverage'),
    ];
}
