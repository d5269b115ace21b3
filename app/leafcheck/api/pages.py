"""The web pages and Swagger UI. Their links are relative, so they work under any path prefix."""

from functools import lru_cache
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Template

from leafcheck.api.openapi import document
from leafcheck.api.service import CurrentService

_WEB = Path(__file__).parent.parent / "web"
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; base-uri 'self'",
    "Cache-Control": "no-cache",
}
_LANGUAGE_COOKIE, _YEAR_S = "leafcheck-lang", 365 * 24 * 3600


def add_pages(app: FastAPI) -> None:
    page = Template((_WEB / "index.html").read_text(encoding="utf-8"), autoescape=True)

    @app.get("/", include_in_schema=False)
    async def diagnose_page(request: Request, service: CurrentService, lang: str = "") -> Response:
        language = service.language_of(request, lang or request.cookies.get(_LANGUAGE_COOKIE, ""))
        html = page.render(
            _=language.translate,
            language=language,
            languages=service.pipeline.languages.own_names,
            prefix=request.scope["root_path"],
            takes_feedback=service.feedback is not None,
        )
        response = HTMLResponse(html, headers=_PAGE_HEADERS | language.headers)
        response.headers.add_vary_header("Cookie")
        if lang:
            # With no path, it holds for this service's prefix alone.
            response.set_cookie(_LANGUAGE_COOKIE, language.code, max_age=_YEAR_S, path=None)
        return response

    @app.get("/review", include_in_schema=False)
    async def review_page() -> Response:
        return FileResponse(_WEB / "review.html", headers=_PAGE_HEADERS)

    # Built once, as anyone may ask for it and building takes a tenth of a second.
    @lru_cache(maxsize=8)
    def specification(prefix: str) -> bytes | memoryview:
        servers = {"servers": [{"url": prefix}]} if prefix else {}
        return JSONResponse(document(app) | servers).body

    @app.get("/openapi.json", include_in_schema=False)
    async def openapi(request: Request) -> Response:
        return Response(specification(request.scope["root_path"]), media_type="application/json")

    @app.get("/docs", include_in_schema=False)
    async def docs_page() -> Response:
        return get_swagger_ui_html(
            openapi_url="openapi.json",
            title="leafcheck API",
            swagger_js_url="swagger/swagger-ui-bundle.js",
            swagger_css_url="swagger/swagger-ui.css",
            swagger_favicon_url="swagger/favicon-32x32.png",
            swagger_ui_parameters={"validatorUrl": None},
        )

    app.mount("/static", StaticFiles(directory=_WEB))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
