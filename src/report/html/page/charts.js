/* What all charts share. A canvas does not follow the style sheet, so each chart is made again
 * when the colours change. */

const SERIES_COLOURS = 8;

/** @type {Array<{canvas: HTMLElement, configure: () => object}>} */
const charts = [];

/**
 * @param {string} name  Of a variable in theme.css.
 * @returns {string}
 */
function colour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * @param {number} index
 * @returns {string}
 */
function seriesColour(index) {
    return colour(`series-${index % SERIES_COLOURS}`);
}

/**
 * @param {string} description  For those who cannot see it.
 * @param {() => object} configure  Gives Chart.js's configuration.
 * @returns {HTMLElement} Empty until drawCharts().
 */
function chart(description, configure) {
    const canvas = withAttributes(make('canvas'), {role: 'img', 'aria-label': description});
    charts.push({canvas, configure});
    return make('div.chart', canvas);
}

/** Draws every chart afresh, in the present colours. */
function drawCharts() {
    Object.assign(Chart.defaults, {
        animation: false,
        maintainAspectRatio: false,
        color: colour('faint'),
        borderColor: colour('grid'),
    });
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Object.assign(Chart.defaults.plugins.legend.labels, {boxWidth: 10, boxHeight: 10});
    for (const {canvas, configure} of charts) {
        Chart.getChart(canvas)?.destroy();
        new Chart(canvas, configure());
    }
}

/**
 * @param {string} title
 * @param {(value: number) => string} format
 * @param {object} [settings]
 * @returns {object}
 */
function axis(title, format, settings = {}) {
    return {
        type: 'linear',
        title: {display: true, text: title},
        ticks: {callback: value => format(value), maxRotation: 0, includeBounds: false},
        grid: {color: colour('grid')},
        ...settings,
    };
}

/**
 * A logarithmic axis with a tick at each power of `base`.
 * @param {string} title
 * @param {(value: number) => string} format
 * @param {number} base
 * @param {number} min
 * @param {number} max
 * @returns {object}
 */
function powerAxis(title, format, base, min, max) {
    const ticks = [];
    let power = Math.ceil(Math.log(min) / Math.log(base) - 1e-9);
    for (; base ** power <= max * (1 + 1e-9); power++) ticks.push({value: base ** power});
    const afterBuildTicks = scale => {
        scale.ticks = ticks.map(tick => ({...tick}));
    };
    return axis(title, format, {type: 'logarithmic', min, max, afterBuildTicks});
}

/**
 * @param {string} text
 * @returns {string} Without the zeros that three digits leave after a point.
 */
function tickForm(text) {
    return text.replace(/(\.\d*?)0+\b/, '$1').replace(/\.(?!\d)/, '');
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {string} ink
 * @param {CanvasTextAlign} [align]
 */
function drawLabel(context, text, x, y, ink, align = 'left') {
    context.save();
    Object.assign(context, {
        font: `12px ${Chart.defaults.font.family}`,
        textAlign: align,
        textBaseline: 'middle',
        fillStyle: ink,
        strokeStyle: colour('card'),
        lineWidth: 3,
        lineJoin: 'round',
    });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
    context.restore();
}

/** Paper is white, whatever the screen is. */
function followColours() {
    const setPrinting = isPrinting => {
        document.documentElement.classList.toggle('printing', isPrinting);
        drawCharts();
    };
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', drawCharts);
    addEventListener('beforeprint', () => setPrinting(true));
    addEventListener('afterprint', () => setPrinting(false));
}
