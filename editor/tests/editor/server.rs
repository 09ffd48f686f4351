//! Diagnostics, edits, and a server that outlives whatever it is sent.

use lsp_server::ErrorCode;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use worldscript_grammar::Language;

use crate::ORCHARD;
use crate::client::{Client, URI};

#[test]
fn a_diagnostic_comes_with_its_fix_and_goes_with_it() {
    let mut client = Client::speaking(Language::Chinese, "State 水箱 [水位]\r\n/*𠮷*/ When 水立 > 0.9: 涌现 将满\r\n");
    client.receive();
    let [found] = &client.diagnostics[..] else { panic!("{:?}", client.diagnostics) };
    assert_eq!(
        found["range"],
        json!({ "start": { "line": 1, "character": 12 }, "end": { "line": 1, "character": 14 } })
    );
    assert!(found["message"].as_str().unwrap().ends_with("是否想写 `水位`？"));

    let actions = client.ask("codeAction", "水|立", json!({ "context": { "diagnostics": [] } })).unwrap();
    let mended = client.edited(&actions[0]["edit"]["changes"][URI]);
    assert_eq!(mended, client.text.replace("水立", "水位"));
    client.change(&mended);
    client.receive();
    assert!(client.diagnostics.is_empty());
}

#[test]
fn closing_a_file_clears_its_diagnostics() {
    let mut client = Client::open("导入经验库 \"往年.json\"");
    client.receive();
    assert!(client.diagnostics[0]["message"].as_str().unwrap().contains("果园"), "{:?}", client.diagnostics);
    client.notify("textDocument/didClose", json!({ "textDocument": { "uri": URI } }));
    client.receive();
    assert!(client.diagnostics.is_empty());
    assert!(client.ask_at("hover", 0, json!({})).unwrap_err().message.ends_with("is not open"));
}

#[test]
fn formatting_and_rewriting() {
    let mut client = Client::open("状态 水位=0.5");
    let options = json!({ "options": { "tabSize": 2, "insertSpaces": true } });
    let edits = client.ask_at("formatting", 0, options.clone()).unwrap();
    assert_eq!(client.edited(&edits), "状态 水位 = 0.5\n");

    let only = json!({ "context": { "diagnostics": [], "only": ["source.keywords.english"] } });
    let actions = client.ask_at("codeAction", 0, only).unwrap();
    assert_eq!(client.edited(&actions[0]["edit"]["changes"][URI]), "State 水位 = 0.5\n");
    let automatic = json!({ "context": { "diagnostics": [], "triggerKind": 2 } });
    assert_eq!(client.ask_at("codeAction", 0, automatic).unwrap(), json!([]));

    client.change("状态 水位=");
    assert!(client.ask_at("formatting", 0, options).unwrap().is_null());
}

#[test]
fn mistaken_requests_get_errors() {
    let mut client = Client::open(ORCHARD);
    client.notify("textDocument/didChange", json!(3));
    assert_eq!(client.send("workspace/symbol", json!({})).unwrap_err().code, ErrorCode::MethodNotFound as i32);
    assert_eq!(client.send("textDocument/hover", json!([])).unwrap_err().code, ErrorCode::InvalidParams as i32);
    for (line, character) in [(2, 9999), (9999, 0)] {
        let far = json!({ "textDocument": { "uri": URI }, "position": { "line": line, "character": character } });
        assert!(client.send("textDocument/hover", far).unwrap().is_null());
    }
}

/// As while someone types: a stretch of the program is missing, and the cursor is at its edge.
#[test]
fn every_request_is_answered_on_unfinished_programs() {
    let (mut client, mut random) = (Client::open(""), ChaCha8Rng::seed_from_u64(2));
    let edges: Vec<_> = ORCHARD.char_indices().map(|(at, _)| at).collect();
    let params =
        json!({ "newName": "新", "context": { "diagnostics": [], "includeDeclaration": true, "triggerKind": 2 } });
    for _ in 0..200 {
        let from = random.random_range(0..edges.len() - 40);
        let (cursor, end) = (edges[from], edges[from + random.random_range(0..40)]);
        client.change(&[&ORCHARD[..cursor], &ORCHARD[end..]].concat());
        for method in
            ["hover", "completion", "references", "documentHighlight", "documentSymbol", "codeAction", "rename"]
        {
            let answer = client.ask_at(method, cursor, params.clone());
            assert!(answer.is_ok() || method == "rename", "{method}: {answer:?}");
        }
    }
}

#[test]
fn a_uri_comes_back_as_the_editor_spelled_it() {
    let mut client = Client::open("");
    for uri in ["file:///a/[old]/b.ws", "file:///果园/100% {new}.ws"] {
        let text = "State heat = 0\nWhen heat > 0.5: emerge hot\nimport experience \"x.json\"\n";
        let document = json!({ "uri": uri, "languageId": "worldscript", "version": 1, "text": text });
        client.notify("textDocument/didOpen", json!({ "textDocument": document }));
        let published =
            std::iter::repeat_with(|| json!(client.receive())).find(|it| it["params"]["uri"] == uri).unwrap();
        let folder = uri.trim_start_matches("file://").rsplit_once('/').unwrap().0;
        assert!(published.to_string().contains(&format!("{folder}/x.json")), "{published}");

        let place =
            json!({ "textDocument": { "uri": uri }, "position": { "line": 1, "character": 6 }, "newName": "warmth" });
        assert_eq!(client.send("textDocument/definition", place.clone()).unwrap()[0]["uri"], uri);
        assert!(client.send("textDocument/rename", place).unwrap()["changes"][uri].is_array());
    }
}
