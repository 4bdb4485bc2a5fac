/* The phases, as a strip of colours along a chart's time axis. */

const STRIP_HEIGHT = 18;

/** @typedef {{from: number, to: number, phase: number}} Stay  In the units of the time axis. */

/**
 * @param {number} start  The time at which the first interval begins.
 * @returns {Stay[]}
 */
function phaseStays(start) {
    const {interval} = fieldsOf('phases_settings'),
        stays = [];
    for (const [end, phase] of report.phases.stays) {
        const to = start + Number(end) * Number(interval),
            last = stays.at(-1);
        if (last?.phase === phase) last.to = to;
        else stays.push({from: last?.to ?? start, to, phase});
    }
    return stays;
}

/** @returns {Row[]} The longest phases, which have colours of their own. */
function colouredPhases() {
    const phases = view('phases_list').rows.filter(row => row.phase >= 0);
    return phases.sort((a, b) => b.share - a.share).slice(0, SERIES_COLOURS - 2);
}

/**
 * The first two colours are those of data and code.
 * @param {number} rank  Among colouredPhases(), or -1.
 * @returns {string} A variable of theme.css.
 */
function phaseColourName(rank) {
    return rank < 0 ? 'muted' : `series-${rank + 2}`;
}

/**
 * @param {Stay[]} stays
 * @returns {object} A plugin that draws them above the chart's area.
 */
function phaseStrip(stays) {
    const ranks = colouredPhases().map(row => row.phase);
    const draw = ({ctx, scales: {x}, chartArea: {top, left, right}}) => {
        const inks = [-1, ...ranks.keys()].map(rank => colour(phaseColourName(rank)));
        for (const {from, to, phase} of stays.filter(stay => stay.phase >= 0)) {
            const start = Math.max(x.getPixelForValue(from), left);
            ctx.fillStyle = inks[ranks.indexOf(phase) + 1];
            ctx.fillRect(
                start,
                top - STRIP_HEIGHT - 10,
                Math.max(Math.min(x.getPixelForValue(to), right) - start, 0),
                STRIP_HEIGHT,
            );
        }
        drawLabel(ctx, 'phase', left - 8, top - STRIP_HEIGHT / 2 - 10, colour('faint'), 'right');
    };
    return {id: 'phases', afterDatasetsDraw: draw};
}

/** @returns {HTMLElement} */
function phaseLegend() {
    const entry = (rank, text) => {
        const swatch = make('i');
        swatch.style.background = `var(--${phaseColourName(rank)})`;
        return make('span', swatch, make('bdi', text));
    };
    const phases = colouredPhases();
    return make(
        'p.legend',
        phases.map((row, rank) => entry(rank, `phase ${row.phase}: ${row.function ?? ''}`)),
        fieldsOf('phases_settings').count > phases.length && entry(-1, 'other phases'),
    );
}

/**
 * For phases that cannot share the working set's axis.
 * @returns {HTMLElement}
 */
function phasesAlone() {
    const unit = fieldsOf('phases_settings').interval_unit;
    const stays = phaseStays(unit === 'instructions' ? Number(report.analyses.phases.start) : 0);
    const element = chart('The phases over time. The table of phases describes them.', () => ({
        type: 'scatter',
        data: {datasets: []},
        plugins: [phaseStrip(stays)],
        options: {
            layout: {padding: {top: STRIP_HEIGHT + 12, left: 50}},
            scales: {x: timeAxis(unit, stays[0].from, stays.at(-1).to), y: {display: false}},
        },
    }));
    element.classList.add('strip');
    return element;
}

/** @returns {string} */
function phasesRemark() {
    const settings = fieldsOf('phases_settings');
    return (
        `${several(settings.count, 'phase')} in ` +
        `${several(settings.total_intervals, 'interval')} of ` +
        `${exact(settings.interval)} ${settings.interval_unit}; ` +
        'the strip is blank where there is none. ' +
        (report.phases.thinned
            ? 'They change too often to draw, so each stretch shows its commonest phase.'
            : '')
    );
}

/**
 * @param {Table} table
 * @returns {Array<?Shown>}
 */
function phaseColumns(table) {
    const ids = [
        'function',
        'share',
        'entered',
        'instructions',
        'flops',
        'bytes_loaded',
        'bytes_stored',
        'data_pages',
        'first_level_miss_ratio',
        'last_level_miss_ratio',
    ];
    return [
        {label: 'phase', type: 'word', value: row => (row.phase < 0 ? 'none' : `${row.phase}`)},
        ...ids.map(id => column(table, id)),
    ];
}
