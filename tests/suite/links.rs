//! The READMEs and the pages under `docs/` link only to files that exist.

use std::fs;

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::scripts::repository;

#[test]
fn every_relative_link_leads_to_a_file() {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "README.zh.md"].map(|name| repository().join(name)));
    let mut links = Vec::new();
    for page in pages.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        for event in Parser::new_ext(&fs::read_to_string(&page).unwrap(), Options::ENABLE_TABLES) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event {
                let file = dest_url.split('#').next().unwrap();
                if !file.is_empty() && !file.contains(':') {
                    links.push((page.clone(), file.to_owned()));
                }
            }
        }
    }
    assert!(!links.is_empty());
    links.retain(|(page, file)| !page.parent().unwrap().join(file).exists());
    assert!(links.is_empty(), "these lead nowhere: {links:#?}");
}
