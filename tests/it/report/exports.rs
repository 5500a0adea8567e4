//! The exports, as Graphviz, Mermaid and a CSV reader take them.

use std::collections::BTreeSet;

use super::company::{SHARED_ROLE, TEAMS};
use super::*;

/// What a drawing must show: each node's kind and name, and each edge's relation.
async fn expected(api: &Api, filter: &str) -> (Vec<String>, Vec<String>) {
    let graph = api.get(&format!("/export?{filter}&format=json")).await.ok();
    let ids = BTreeSet::from_iter(graph["nodes"].each("id"));
    assert!(
        ["from", "to"]
            .iter()
            .all(|end| graph["edges"].each(end).iter().all(|id| ids.contains(id)))
    );
    let title = |node: &Value| match node["kind"].text() {
        "consumer" => node["name"].text().to_owned(),
        kind => format!("{kind} {}", node["name"].text()),
    };
    (
        graph["nodes"].list().iter().map(title).collect(),
        graph["edges"]
            .each("relation")
            .into_iter()
            .map(str::to_owned)
            .collect(),
    )
}

#[track_caller]
fn assert_drawn(
    labels: &[&str],
    mut relations: Vec<&str>,
    (names, mut wanted): (Vec<String>, Vec<String>),
) {
    assert_eq!(labels.len(), names.len());
    // A line break takes the place of a space.
    let labels = Vec::from_iter(labels.iter().map(|label| label.replace(' ', "")));
    for name in names.iter().map(|name| name.replace(' ', "")) {
        let is_it = |label: &String| *label == name || label.starts_with(&format!("{name}("));
        assert!(labels.iter().any(is_it), "{name} is not among {labels:?}");
    }
    relations.sort();
    wanted.sort();
    assert_eq!(relations, wanted);
}

#[tokio::test]
async fn graphviz_draws_every_node_and_edge() {
    let dir = scratch();
    for api in company().await.viewers() {
        let mut dot = command("dot");
        dot.args([
            "-Tsvg",
            &write_in(&dir, "graph.dot", api.get("/export?format=dot").await.text),
        ]);
        let drawn = run(dot).await.ok();
        let svg = Page::of_text(&drawn.stdout);
        let (labels, relations) = (
            json!(svg.texts(".node text")),
            json!(svg.texts(".edge text")),
        );
        assert_eq!(svg.texts(".edge path").len(), relations.list().len());
        assert_drawn(&texts(&labels), texts(&relations), expected(api, "").await);
    }
}

fn texts(list: &Value) -> Vec<&str> {
    list.list().iter().map(Value::text).collect()
}

#[tokio::test]
async fn mermaid_draws_every_node_and_edge_within_its_default_limits() {
    let (company, browser) = (company().await, Browser::start().await);
    browser.open("about:blank").await;
    browser
        .load_script(&npm_file("mermaid/dist/mermaid.min.js"))
        .await;
    let draw = async |text: &str| {
        let script = "text => mermaid.render('graph', text).then(({svg}) => {
            const drawn = new DOMParser().parseFromString(svg, 'text/html');
            const texts = selector => [...drawn.querySelectorAll(selector)].map(node => node.textContent);
            return [texts('.node'), texts('g.edgeLabel'), texts('.flowchart-link').length];
        }, error => error.message)";
        browser.eval(&format!("({script})({})", json!(text))).await
    };
    let role = company
        .page_of(SHARED_ROLE)
        .await
        .replace("/resources/", "resource_id=");
    let narrowed = [
        role,
        "account=other".into(),
        "consumer=prod/orders/platform".into(),
        format!("owner={}", TEAMS[1]),
    ];
    for (api, filter) in narrowed
        .iter()
        .map(|filter| (&company.admin, filter.as_str()))
        .chain([(&company.scoped, "")])
    {
        let drawn = draw(
            &api.get(&format!("/export?{filter}&format=mermaid"))
                .await
                .text,
        )
        .await;
        assert_eq!(drawn[2], drawn[1].list().len(), "{drawn}");
        assert_drawn(
            &texts(&drawn[0]),
            texts(&drawn[1]),
            expected(api, filter).await,
        );
    }

    let link = Page::at(&company.admin, "/").await.link("[href$=mermaid]");
    let whole = company.admin.get(&link.unwrap()).await.text;
    assert_mentions(
        whole.lines().nth(1).unwrap(),
        &["%%", "500 edges", "Narrow it"],
    );
    assert_mentions(draw(&whole).await.text(), &["Edge limit exceeded"]);
    let printed = company
        .admin
        .cli(&["graph", "--format", "mermaid"])
        .await
        .ok();
    assert_eq!(printed.stdout, whole);
    assert_mentions(&printed.stderr, &["Narrow it"]);
    let everything = expected(&company.admin, "").await;
    assert_eq!(whole.matches("-->|").count(), everything.1.len());
}

#[tokio::test]
async fn an_export_has_what_its_page_lists_with_every_edge_of_those() {
    let company = company().await;
    for api in company.viewers() {
        let whole = api.get("/export").await.ok();
        for filter in [
            "kind=iam_policy",
            "kind=iam_role&owner=ORDERS",
            "q=worker",
            "drifted=true",
            "status=unused",
        ] {
            let link = format!("/?{filter}");
            let (listed, _) = Page::walk(api, &link, "#resources", "td:first-child a").await;
            let export = Page::at(api, &link).await.link("[href$=json]").unwrap();
            let graph = api.get(&export).await.ok();
            let is_listed = |node: &&Value| listed.iter().any(|name| node["name"] == *name);
            let ids = BTreeSet::from_iter(
                whole["nodes"]
                    .list()
                    .iter()
                    .filter(is_listed)
                    .map(|node| node["id"].text()),
            );
            let touching = |graph: &Value| -> BTreeSet<_> {
                let edges = graph["edges"].list().iter();
                let ends = edges.map(|edge| ["from", "to"].map(|end| edge[end].text().to_owned()));
                ends.filter(|ends| ends.iter().any(|id| ids.contains(id.as_str())))
                    .collect()
            };
            let edges = touching(&whole);
            assert_eq!(touching(&graph), edges, "{filter}");
            let reached = edges
                .iter()
                .flatten()
                .map(String::as_str)
                .chain(ids.iter().copied());
            assert_eq!(
                BTreeSet::from_iter(graph["nodes"].each("id")),
                reached.collect(),
                "{filter}"
            );
        }
    }
    // It declares a policy that two roles attach, and two roles that each have a policy and a profile.
    // Those who wait on it create two more roles with a policy.
    let around = company
        .admin
        .get("/export?consumer=prod/orders/platform")
        .await
        .ok();
    let references = around["edges"]
        .each("relation")
        .into_iter()
        .filter(|relation| *relation == "references");
    let page = Page::at(&company.admin, "/consumer?name=prod/orders/platform").await;
    assert_eq!(
        (references.count(), page.texts("path.references").len()),
        (8, 8)
    );
}

#[tokio::test]
async fn the_csv_has_every_edge_and_resource_with_its_account_and_counts_what_is_hidden() {
    for api in company().await.viewers() {
        let link = Page::at(api, "/").await.link("[href$=csv]").unwrap();
        let download = api
            .bare(reqwest::Method::GET, &link)
            .bearer_auth(&api.token)
            .send();
        let bytes = download.await.unwrap().bytes().await.unwrap();
        let text = str::from_utf8(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap()).unwrap();
        assert_eq!(api.get("/v1/graph?format=csv").await.text, text);
        assert_eq!(
            api.cli(&["graph", "--format", "csv"]).await.ok().stdout,
            text
        );
        let rows = csv::Reader::from_reader(text.as_bytes())
            .into_deserialize::<std::collections::BTreeMap<String, String>>();
        let rows = json!(Vec::from_iter(rows.map(Result::unwrap)));
        let graph = api.get("/v1/graph").await.ok();
        let node = |id: &Value| {
            graph["nodes"]
                .list()
                .iter()
                .find(|it| it["id"] == *id)
                .unwrap()
        };
        let edges = Vec::from_iter(graph["edges"].list().iter().map(|edge| {
            let via = edge["via"].as_str().unwrap_or_default();
            [
                node(&edge["to"])["name"].text(),
                edge["relation"].text(),
                via,
            ]
        }));
        let lines = rows.list().iter().filter(|row| row["relation"] != "");
        let lines = Vec::from_iter(
            lines.map(|row| ["name", "relation", "via"].map(|cell| row[cell].text())),
        );
        assert_eq!(lines, edges);
        for row in rows
            .list()
            .iter()
            .filter(|row| row["relation"] == "references")
        {
            assert_eq!(row["dependent_account"], row["account"]);
        }
        for resource in all_items(api, "/v1/resources?").await.list() {
            let own = Vec::from_iter(
                rows.list()
                    .iter()
                    .filter(|row| row["name"] == resource["name"]),
            );
            let hidden: usize = own
                .iter()
                .filter_map(|row| row["hidden"].text().parse::<usize>().ok())
                .sum();
            let detail = company()
                .await
                .admin
                .get(&format!("/v1/resources/{}", resource["id"].text()))
                .await
                .ok();
            let needing = resource["dependents"].as_u64().unwrap() as usize
                + detail["resource"]["referenced_by"].list().len();
            assert!(!own.is_empty());
            assert_eq!(
                own.iter().filter(|row| row["relation"] != "").count() + hidden,
                needing,
                "{resource}"
            );
        }
    }
}

/// `count` more of each dependency, under long `via`s.
async fn copy_dependencies(w: &World, count: usize) {
    let copies = format!(
        "insert into dependencies (resource_id, consumer, via, holders, source, fields, can_create, refers_to)
         select resource_id, consumer, rpad('copy-' || n, 250, '.'), holders, source, '{{}}', false, '{{}}'
         from dependencies, generate_series(1, {count}) n"
    );
    w.ground.db.execute(&copies).await;
}

/// The audit would miss them in the role's count.
async fn delete_copies(w: &World) {
    let copies = "delete from dependencies where via like 'copy-%'";
    w.ground.db.execute(copies).await;
}

#[tokio::test]
async fn a_csv_export_whose_client_stalls_frees_its_connection_and_loses_no_row() {
    let w = World::new().await;
    w.ensure(&role("orders/app", json!({}))).await.ok();
    // More than the sockets between can hold.
    copy_dependencies(&w, 100_000).await;
    let asking = w.bare(reqwest::Method::GET, "/v1/graph?format=csv");
    let stalled = asking.bearer_auth(&w.token).send().await.unwrap();

    let sorting = "pg_stat_activity where datname = current_database() and state = 'active'
        and query like '%) unsorted order%' and pid <> pg_backend_pid()";
    for count in [1, 0] {
        let has_count = async || (w.ground.db.count(sorting).await == count).then_some(());
        eventually("the sort to begin, and then to be given up", has_count).await;
    }

    let resumed = stalled.text().await.unwrap();
    assert_eq!(resumed.matches("orders/app,").count(), 100_001);
    assert!(resumed == w.get("/v1/graph?format=csv").await.text);
    delete_copies(&w).await;
}

#[tokio::test]
async fn an_export_of_several_batches_has_each_edge_of_its_scope_once() {
    let w = World::new().await;
    for consumer in ["ads/app", "orders/app", "search/app"] {
        w.ensure(&role(consumer, json!({}))).await.ok();
    }
    copy_dependencies(&w, 1100).await;

    let team = w.team("orders/*").await;
    for (api, count) in [(&*w.server, 3303), (&team, 1101)] {
        let graph = api.get("/v1/graph").await.ok();
        let edges = graph["edges"].list();
        let distinct = BTreeSet::from_iter(edges.iter().map(Value::to_string));
        assert_eq!((edges.len(), distinct.len()), (count, count));
        let csv = api.get("/v1/graph?format=csv").await.text;
        assert_eq!(csv.matches("/app,").count(), count);
    }
    delete_copies(&w).await;
}

#[tokio::test]
async fn hostile_names_stay_text_in_every_export() {
    let w = World::new().await;
    w.ensure(&owned(role(HOSTILE, json!({})), "@SUM(A1)\r\nx"))
        .await
        .ok();
    let export = async |format: &str| w.get(&format!("/export?format={format}")).await;

    assert_eq!(
        export("json").await.ok()["nodes"].each("name"),
        ["shared", HOSTILE]
    );
    let csv = export("csv").await.text;
    let rows: Vec<_> = csv::Reader::from_reader(csv.as_bytes())
        .into_records()
        .map(Result::unwrap)
        .collect();
    assert_eq!(
        (rows.len(), &rows[0][0], &rows[0][9]),
        (1, format!("'{HOSTILE}").as_str(), "'@SUM(A1)\r\nx")
    );
    assert_mentions(
        &export("dot").await.text,
        &[r#" \"]; --> &amp;amp; \\ ../%2e?a=b#c", shape=ellipse];"#],
    );
    let mermaid = export("mermaid").await.text;
    let label = mermaid
        .lines()
        .nth(2)
        .unwrap()
        .split_once("([\"")
        .unwrap()
        .1
        .strip_suffix("\"])")
        .unwrap();
    assert!(
        label.starts_with("#61;1#43;1 #60;script#62;")
            && !label.contains(['"', '<', '>', '&', ']']),
        "{label}"
    );
}

#[tokio::test]
async fn the_graph_of_something_unknown_is_refused_and_not_empty() {
    let api = &company().await.admin;
    let unknown_id = format!("resource_id={}", uuid::Uuid::nil());
    for subject in ["consumer=nobody", "waits_on=nobody", &unknown_id] {
        assert_eq!(api.get(&format!("/export?{subject}")).await.status, 404);
        api.get(&format!("/v1/graph?{subject}"))
            .await
            .refused(404, "not_found");
    }
    let said = api.cli(&["graph", "--consumer", "nobody"]).await.exits(3);
    assert_mentions(&said.stderr, &["nobody"]);
}
