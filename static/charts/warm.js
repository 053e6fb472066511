// A browser takes a second to compile Plotly, and then remembers it. So it does that while the user is choosing.

setTimeout(() => import("./library.js"), 400);
