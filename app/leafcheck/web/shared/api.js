// The service's routes. URLs are relative, so that it can sit under a path prefix.

import { askForKey, keyHeader } from "./api-key.js";
import { _, LANGUAGE } from "./language.js";

const LONGEST_WAIT_S = 30;
const TIMEOUT_MS = 300_000;

class ApiError extends Error {
  /** `status` is 0 when no reply came. */
  constructor(status, message, { code, photoIndex } = {}) {
    super(message);
    Object.assign(this, { status, code, photoIndex });
  }

  /** The same photo would be refused again, and other photos may be fine. */
  get blamesPhoto() {
    return [413, 415, 422].includes(this.status);
  }
}

export const getClasses = (options) => request("classes", null, options);
export const getCalibration = () => request("calibration-params");

/** `photos` are {name, blob}. For the other `options`, see `request`. */
export function identify(photos, plantId, { symptomMap, preview, ...options } = {}) {
  const form = new FormData();
  for (const { name, blob } of photos) form.append("image", blob, name);
  form.append("plantId", plantId);
  if (symptomMap) form.append("symptomMap", true);
  if (preview) form.append("preview", true);
  return request("identify", form, options);
}

/** Resolves to the {id, label} that the photo is kept under. */
export function sendFeedback({ name, blob }, label) {
  const form = new FormData();
  form.append("image", blob, name);
  form.append("label", label);
  return request("feedback", form);
}

export const removeFeedback = (id) => request(`feedback/${id}`, null, { method: "DELETE" });

/** Asks for the key on 401, and backs off on 503 up to `busyRetries` times. */
export async function request(route, body, options = {}) {
  const { method = body ? "POST" : "GET", signal, onUpload, onBusy, busyRetries = 3 } = options;
  for (let refusals = 0; ;) {
    const key = keyHeader();
    const reply = await send(method, route, body, key, signal, onUpload);
    // A network's sign-in page has the status 200 too, but no JSON.
    const isAnswered = [200, 201].includes(reply.status) && reply.response;
    if (isAnswered || reply.status === 204) return reply.response;
    // Another request may have had the key entered while this one was on its way.
    if (reply.status === 401 && (key !== keyHeader() || (await askForKey()))) continue;
    if (reply.status !== 503 || refusals >= busyRetries) throw failure(reply);
    const asked = Number(reply.getResponseHeader("Retry-After")) || 0;
    const seconds = Math.max(asked, Math.min(0.5 * 2 ** refusals++, LONGEST_WAIT_S));
    onBusy?.(Math.ceil(seconds));
    // The jitter keeps refused clients from all coming back together.
    await sleep(1000 * seconds * (1 + Math.random() / 4), signal);
  }
}

// XMLHttpRequest, because fetch can't report an upload's progress.
function send(method, route, body, key, signal, onUpload) {
  const xhr = new XMLHttpRequest();
  xhr.open(method, route);
  Object.assign(xhr, { responseType: "json", timeout: TIMEOUT_MS });
  xhr.setRequestHeader("Accept-Language", LANGUAGE);
  if (key) xhr.setRequestHeader("X-API-Key", key);
  if (onUpload) xhr.upload.onprogress = ({ loaded, total }) => onUpload(loaded / total);
  const start = (done) => {
    xhr.onloadend = () => done(xhr);
    xhr.send(body);
  };
  return abortable(start, () => xhr.abort(), signal);
}

const sleep = (ms, signal) => abortable((done) => setTimeout(done, ms), null, signal);

function abortable(start, cancel, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => {
      reject(signal.reason);
      cancel?.();
    };
    signal?.addEventListener("abort", abort);
    start((value) => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    });
  });
}

const ADVICE = {
  0: _("The service can't be reached. Check your connection, then try again."),
  401: _("This service needs an API key. Ask whoever runs it for one."),
  408: _("The upload stalled. Check your connection, then try again."),
  503: _("The service is busy. Wait a minute, then try again."),
  507: _("The service has no room to keep more photos. Tell whoever runs it."),
};

function failure({ status, response }) {
  // A proxy's own error page is not a problem document.
  const fallback =
    status === 413
      ? _("The upload is too large. Send fewer or smaller photos.")
      : _("The service gave an unexpected reply (HTTP {status}). Try again soon.", { status });
  const detail = LANGUAGE === "en" ? response?.detail : null; // it is always in English
  return new ApiError(status, ADVICE[status] ?? detail ?? fallback, response ?? {});
}
