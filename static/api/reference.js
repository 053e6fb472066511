const domNode = document.getElementById("reference");
// Without validatorUrl: null, Swagger UI would send the schema's address to a public service.
SwaggerUIBundle({ domNode, url: domNode.dataset.schema, validatorUrl: null, defaultModelsExpandDepth: -1 });

// Swagger UI has a dark theme, but does not follow the system's.
document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);
