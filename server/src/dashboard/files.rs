//! The dashboard's files, compiled into the binary. They hold no data, so they need no token.

use axum::Router;
use axum::http::header;
use axum::routing::get;
use worldscript::uplot;

use crate::server::Server;

/// Nothing inline and nothing from elsewhere. With no trusted types, no script can turn a string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

/// The route, media type and text of each file.
macro_rules! embed {
    ($($media:literal: [$($file:literal),* $(,)?]),* $(,)?) => {
        &[$($((concat!("/dashboard/", $file), $media, include_str!(concat!("../../dashboard/app/", $file)))),*),*]
    };
}

const OTHERS: &[(&str, &str, &str)] = &[
    ("/", "text/html", include_str!("../../dashboard/app/index.html")),
    ("/dashboard/uplot.js", "text/javascript", uplot::SCRIPT),
    ("/dashboard/uplot.css", "text/css", uplot::STYLE),
];

const FILES: &[(&str, &str, &str)] = embed! {
    "image/svg+xml": ["icon.svg"],
    "text/css": ["frame.css", "parts.css"],
    "text/javascript": [
        "api.js", "changes.js", "dom.js", "drafts.js", "editor.js", "explanation.js", "feed.js", "heat-map.js",
        "instances.js", "language.js", "list.js", "live.js", "main.js", "names.js", "past.js", "plot.js", "pulse.js",
        "session.js", "slot.js", "watch.js", "widgets.js",
        "views/charts.js", "views/deviations.js", "views/evolution.js", "views/fields.js", "views/incidents.js",
        "views/overview.js", "views/patches.js", "views/rules.js",
    ],
};

pub fn files() -> Router<Server> {
    FILES.iter().chain(OTHERS).fold(Router::new(), |router, &(route, media, text)| {
        let headers = [
            (header::CONTENT_TYPE, format!("{media}; charset=utf-8")),
            (header::CONTENT_SECURITY_POLICY, POLICY.into()),
            (header::REFERRER_POLICY, "no-referrer".into()),
        ];
        router.route(route, get((headers, text)))
    })
}
