//! Source text without what cannot change a result.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// The tokens of `text`, without doc comments and test modules; `None` if it is not made of Rust's.
pub(crate) fn significant(text: &str) -> Option<String> {
    let mut kept = String::new();
    append(text.parse().ok()?, &mut kept);
    Some(kept)
}

fn append(stream: TokenStream, kept: &mut String) {
    let tokens: Vec<_> = stream.into_iter().collect();
    let mut rest = &tokens[..];
    while let [token, after @ ..] = rest {
        if let Some(after) = after_doc_comment(rest).or_else(|| after_test_module(rest)) {
            rest = after;
            continue;
        }
        rest = after;
        match token {
            TokenTree::Group(group) => {
                let [open, close] = match group.delimiter() {
                    Delimiter::Brace => ['{', '}'],
                    Delimiter::Bracket => ['[', ']'],
                    Delimiter::Parenthesis | Delimiter::None => ['(', ')'],
                };
                kept.push(open);
                append(group.stream(), kept);
                kept.push(close);
            }
            TokenTree::Punct(mark) if mark.spacing() == Spacing::Joint => kept.push(mark.as_char()),
            word => kept.extend([&word.to_string(), " "]),
        }
    }
}

/// The content of the attribute that `tokens` start with, without spaces, and what follows it.
fn attribute(tokens: &[TokenTree]) -> Option<(String, &[TokenTree])> {
    let [TokenTree::Punct(mark), rest @ ..] = tokens else { return None };
    let rest = match rest {
        [TokenTree::Punct(inner), rest @ ..] if inner.as_char() == '!' => rest,
        _ => rest,
    };
    let [TokenTree::Group(group), rest @ ..] = rest else { return None };
    (mark.as_char() == '#' && group.delimiter() == Delimiter::Bracket)
        .then(|| (group.stream().to_string().replace(' ', ""), rest))
}

fn after_doc_comment(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    attribute(tokens).filter(|(content, _)| content.starts_with("doc=")).map(|(_, rest)| rest)
}

/// Only a module, since its end is sure: `;` or a block after its name.
fn after_test_module(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    match attribute(tokens).filter(|(content, _)| content == "cfg(test)")?.1 {
        [TokenTree::Ident(keyword), _name, _body, rest @ ..] if keyword == "mod" => Some(rest),
        _ => None,
    }
}
