// Pages load uPlot as a plain script, which makes it a global.
/// <reference types="uplot" />
