//! A module's README. It reads the module's own blocks, so it cannot differ from them.

use hcl::{Block, Expression};

use super::typed::aligned;
use super::{Module, NOTICE};

fn blocks(module: &Module, block_type: &str) -> Vec<Block> {
    let bodies = module
        .files
        .iter()
        .filter(|(name, _)| name.starts_with(block_type));
    let blocks = bodies.flat_map(|(_, text)| {
        hcl::parse(text)
            .expect("the modules are valid HCL")
            .into_blocks()
    });
    blocks
        .filter(|block| block.identifier() == block_type)
        .collect()
}

fn name(block: &Block) -> &str {
    block.labels()[0].as_str()
}

/// On one line. `None` if the block lacks it.
fn attribute(block: &Block, key: &str) -> Option<String> {
    let text = match block
        .body()
        .attributes()
        .find(|attribute| attribute.key() == key)?
        .expr()
    {
        Expression::String(text) if key == "description" => text.clone(),
        other => hcl::format::to_string(other).ok()?,
    };
    Some(text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn example_value(variable: &str) -> String {
    match variable {
        "url" | "token" => format!("var.ensured_{variable}"),
        "consumer" => "\"prod/orders\"".into(),
        _ => format!("var.{variable}"),
    }
}

pub fn of(module: &Module) -> String {
    let variables = blocks(module, "variable");
    let source = format!(
        "\"https://ensured.example.com/modules/{}.tar.gz//{}\"",
        env!("CARGO_PKG_VERSION"),
        module.folder
    );
    let required = variables
        .iter()
        .filter(|block| attribute(block, "default").is_none());
    let arguments: Vec<_> = [("source".to_owned(), source)]
        .into_iter()
        .chain(required.map(|block| (name(block).to_owned(), example_value(name(block)))))
        .collect();
    let inputs = variables.iter().map(|block| {
        let [of_type, about] =
            ["type", "description"].map(|key| attribute(block, key).unwrap_or_default());
        let default =
            attribute(block, "default").map_or("required".to_owned(), |value| format!("`{value}`"));
        format!(
            "| `{}` | `{of_type}` | {default} | {about} |\n",
            name(block)
        )
    });
    let outputs = blocks(module, "output").into_iter().map(|block| {
        format!(
            "| `{}` | {} |\n",
            name(&block),
            attribute(&block, "description").unwrap_or_default()
        )
    });
    format!(
        "<!-- {NOTICE} -->\n\n# {}\n\n{}\n\n```hcl\nmodule \"shared\" {{\n{}}}\n```\n\n\
         ## Inputs\n\n| Name | Type | Default | Meaning |\n|---|---|---|---|\n{}\n\
         ## Outputs\n\n| Name | Meaning |\n|---|---|\n{}",
        module.folder,
        module.about,
        aligned(1, &arguments),
        inputs.collect::<String>(),
        outputs.collect::<String>()
    )
}
