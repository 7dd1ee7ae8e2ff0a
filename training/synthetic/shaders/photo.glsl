in vec3 position_mm;
in vec2 coordinate;
out vec2 at;

void main() {
    gl_Position = to_clip * vec4(position_mm, 1.0);
    at = coordinate;
}
// fragment
uniform sampler2D photo;
in vec2 at;
out vec4 colour;

void main() {
    colour = vec4(texture(photo, at).rgb, 1.0);
}
