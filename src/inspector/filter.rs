//! What every request must pass: a known host, the page's own origin, and the limits.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::error::RequestError;

const MAX_REQUESTS: usize = 32;
/// For reading the request and for the stage's next tick.
const PATIENCE: Duration = Duration::from_secs(3);

const HEADERS: [(&str, &str); 6] = [
    ("cache-control", "no-store"),
    ("content-security-policy", "default-src 'none'; frame-ancestors 'none'"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

pub(super) struct RequestFilter {
    hosts: Arc<[String]>,
    places: Semaphore,
}

impl RequestFilter {
    pub(super) fn new(hosts: Arc<[String]>) -> Self {
        Self { hosts, places: Semaphore::new(MAX_REQUESTS) }
    }

    /// A page that has had its own name rebound to this server is of the same origin as far as the
    /// browser knows, and only that name gives it away.
    fn check_host(&self, request: &Request) -> Result<Authority, RequestError> {
        let stated = request.headers().get(header::HOST);
        let authority = match stated {
            Some(stated) => Authority::try_from(stated.as_bytes()).ok(),
            None => request.uri().authority().cloned(),
        };
        let is_known = |authority: &Authority| {
            let name = authority.host();
            let mut names = self.hosts.iter().map(String::as_str).chain(["localhost"]);
            name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
                || names.any(|known| known.eq_ignore_ascii_case(name))
        };
        authority.filter(is_known).ok_or(RequestError::ForeignHost)
    }

    async fn pass(&self, request: Request, next: Next) -> Result<Response, RequestError> {
        check_origin(&request, &self.check_host(&request)?)?;
        let _place = self.places.try_acquire().map_err(|_| RequestError::Busy)?;
        timeout(PATIENCE, next.run(request)).await.map_err(|_| RequestError::TimedOut)
    }
}

/// Anyone may link to the page, which holds no data. All else is a POST, whose origin browsers
/// always state.
fn check_origin(request: &Request, own: &Authority) -> Result<(), RequestError> {
    let is_own = |origin: &HeaderValue| {
        let parts = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
        matches!(parts, Some(("http" | "https", authority)) if *own == *authority)
    };
    let headers = request.headers();
    let is_cross_site = headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin");
    let is_foreign = !headers.get_all(header::ORIGIN).iter().all(is_own)
        || (is_cross_site && request.method() != Method::GET);
    if is_foreign { Err(RequestError::ForeignOrigin) } else { Ok(()) }
}

pub(super) async fn check_request(
    State(filter): State<Arc<RequestFilter>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = filter.pass(request, next).await.into_response();
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
