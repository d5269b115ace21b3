"""The web pages and Swagger UI. Their links are relative, so they work under any path prefix."""

from functools import cache
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Template

from leafcheck.api.openapi import document
from leafcheck.text.languages import negotiate, own_names

_WEB = Path(__file__).parent.parent / "web"
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; base-uri 'self'",
    "Cache-Control": "no-cache",
}


def add_pages(app: FastAPI) -> None:
    page = Template((_WEB / "index.html").read_text(encoding="utf-8"), autoescape=True)

    @app.get("/", include_in_schema=False)
    async def diagnose_page(request: Request, lang: str = "") -> Response:
        language = negotiate(lang, request.headers.get("accept-language", ""))
        html = page.render(
            _=language.translate,
            language=language,
            languages=own_names(),
            prefix=app.state.service.settings.root_path,
        )
        return HTMLResponse(html, headers=_PAGE_HEADERS | language.headers)

    @app.get("/review", include_in_schema=False)
    async def review_page() -> Response:
        return FileResponse(_WEB / "review.html", headers=_PAGE_HEADERS)

    # Built once, as anyone may ask for it and building takes a tenth of a second.
    specification = cache(lambda: JSONResponse(document(app)).body)

    @app.get("/openapi.json", include_in_schema=False)
    async def openapi() -> Response:
        return Response(specification(), media_type="application/json")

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
