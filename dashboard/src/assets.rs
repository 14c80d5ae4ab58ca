//! The web app's files.

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use rust_embed::Embed;

use crate::problem::Problem;

#[derive(Embed)]
#[folder = "web"]
struct Web;

pub(crate) async fn serve(uri: Uri) -> Result<Response, Problem> {
    let path = if uri.path() == "/" { "index.html" } else { uri.path().trim_start_matches('/') };
    let file = Web::get(path).ok_or_else(|| {
        let remedy = "there is nothing here; /api/openapi.json lists the routes";
        Problem(StatusCode::NOT_FOUND, remedy.to_owned())
    })?;
    let kind = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Ok(([(header::CONTENT_TYPE, kind)], file.data).into_response())
}
