//! [uPlot](https://github.com/leeoniya/uPlot), which draws the plots of reports and of the dashboard.

/// With its licence, which has to travel with every copy.
pub const SCRIPT: &str = concat!(
    "/*\n",
    include_str!("../vendor/uplot/LICENSE"),
    "\n*/\n",
    include_str!("../vendor/uplot/uPlot.iife.min.js")
);
pub const STYLE: &str = include_str!("../vendor/uplot/uPlot.min.css");
