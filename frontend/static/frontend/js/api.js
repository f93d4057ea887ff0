// The browsable API.

const domNode = document.querySelector("#api");

SwaggerUIBundle({
  domNode,
  url: domNode.dataset.schema,
  validatorUrl: null, // Its default is a service on the internet.
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = domNode.dataset.csrf;
    return request;
  },
});
