//! The drawn graph.

use super::company::{ODD_NAMES, SHARED_ROLE};
use super::*;

/// Boxes that overlap, and text that leaves its box.
const FAULTS: &str = "(() => {
    const boxes = [...document.querySelectorAll('.node a')].map(node => [node, node.querySelector('rect:last-of-type').getBoundingClientRect()]);
    const meets = (a, b) => a != b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    const spills = (node, box) => [...node.querySelectorAll('text')].map(text => text.getBoundingClientRect()).some(text => text.right > box.right || text.bottom > box.bottom);
    return boxes.filter(([node, box]) => spills(node, box) || boxes.some(([, other]) => meets(box, other))).map(([node]) => node.querySelector('title').textContent);
})()";

#[tokio::test]
async fn the_pages_of_the_graph_draw_every_resource_and_every_reference_between_those_drawn() {
    for api in company().await.viewers() {
        let edges = api.get("/v1/graph").await.ok()["edges"].take();
        let references = Vec::from_iter(
            edges
                .list()
                .iter()
                .filter(|edge| edge["relation"] == "references"),
        );
        let (mut next, mut seen, mut seen_references) =
            (Some("/graph".to_owned()), Vec::new(), Vec::new());
        while let Some(link) = next {
            let page = Page::at(api, &link).await;
            let drawn = page.attributes(".resource a", "href");
            let is_drawn = |id: &Value| drawn.contains(&format!("/resources/{}", id.text()));
            let among = Vec::from_iter(
                references
                    .iter()
                    .filter(|edge| is_drawn(&edge["from"]) && is_drawn(&edge["to"])),
            );
            assert_eq!(page.texts("path.references").len(), among.len());
            seen_references.extend(among);
            seen.extend(drawn);
            next = page.link("[rel=next]");
        }
        for id in all_items(api, "/v1/resources?").await.each("id") {
            assert!(seen.contains(&format!("/resources/{id}")));
        }
        assert!(
            references.len() >= 7
                && references
                    .iter()
                    .all(|edge| seen_references.contains(&edge))
        );
    }
}

#[tokio::test]
async fn groups_open_and_names_are_whole_in_boxes_that_do_not_overlap() {
    let company = company().await;
    let browser = signed_in(&company.admin).await;
    for link in ["/graph".to_owned(), company.page_of(SHARED_ROLE).await] {
        browser.open(&format!("{}{link}", company.admin.url)).await;
        assert_eq!(
            browser.texts(".consumer .caption").await,
            ["25 consumers · show each"; 8]
        );
        assert_eq!(browser.eval(FAULTS).await, json!([]));

        browser
            .enter("svg a[href*=payments][href$=opened]", "")
            .await;
        browser.reaches("?open=owner%3Apayments#opened").await;

        let names = "[...document.querySelectorAll('.opened')].map(node => [...node.querySelectorAll('.name')].map(line => line.textContent).join(''))";
        let opened = browser.eval(names).await;
        assert!(
            opened.list().len() == 25 && opened.list().contains(&json!(ODD_NAMES[4])),
            "{opened}"
        );
        assert_eq!(browser.eval(FAULTS).await, json!([]));
        browser.click("figcaption a").await;
        browser.reaches(&format!("{link}#picture")).await;
    }
    for team in ["data", "mobile"] {
        browser
            .open(&format!(
                "{}/graph?owner={team}&open=owner:{team}",
                company.admin.url
            ))
            .await;
        assert_eq!(browser.eval(FAULTS).await, json!([]));
    }
}

#[tokio::test]
async fn the_graph_opens_on_what_is_shared_and_a_box_lights_up_its_own_arrows() {
    let company = company().await;
    let browser = signed_in(&company.admin).await;
    browser.open(&format!("{}/graph", company.admin.url)).await;
    let in_view = "[...document.querySelectorAll('.resource a')].filter(node => node.getBoundingClientRect().bottom <= innerHeight).map(node => node.querySelector('title').textContent)";
    assert_eq!(
        browser.eval(in_view).await.list()[..2],
        [json!(SHARED_ROLE), json!(company.bucket)]
    );

    let lit = "[...document.querySelectorAll('.node > path')].filter(path => (style => style.visibility == 'visible' && style.opacity == 1)(getComputedStyle(path))).length";
    assert_eq!(browser.eval(lit).await, 0);
    let middle = browser.eval("(box => ({x: box.x + 20, y: box.y + 20}))(document.querySelector('.resource rect').getBoundingClientRect())").await;
    browser
        .devtools(
            "Input.dispatchMouseEvent",
            middle.and(json!({"type": "mouseMoved"})),
        )
        .await;
    eventually("one arrow from each team", async || {
        (browser.eval(lit).await == 8).then_some(())
    })
    .await;
}
