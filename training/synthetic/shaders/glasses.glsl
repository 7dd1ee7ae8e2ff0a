uniform vec3 bridge_mm;
uniform vec2 half_size_mm;
uniform float lens_x_mm;
in vec3 corner;  // x and y from -1 to 1 across the front; z from 0 to 1 along the arms
out vec3 at_mm;

void main() {
    float half_width_mm = lens_x_mm + half_size_mm.x + 6.0;
    at_mm = corner * vec3(half_width_mm + 12.0 * corner.z, half_size_mm.y + 6.0, 100.0);
    gl_Position = to_clip * vec4(bridge_mm + at_mm, 1.0);
}
// fragment
uniform vec2 half_size_mm;
uniform float lens_x_mm;
uniform float squareness;
uniform float rim_mm;
uniform float rim_grey;
uniform float tint;
uniform float glare;
in vec3 at_mm;
out vec4 colour;

void main() {
    vec2 q = vec2(abs(at_mm.x) - lens_x_mm, at_mm.y);
    vec2 powers = pow(abs(q) / half_size_mm + 1e-4, vec2(squareness));
    float outside_mm = (pow(powers.x + powers.y, 1.0 / squareness) - 1.0) * half_size_mm.y;
    float from_bar_mm = abs(at_mm.y + 0.4 * half_size_mm.y);
    bool arm = at_mm.z > 0.01;
    float from_rim_mm = arm ? from_bar_mm : min(abs(outside_mm), max(from_bar_mm, -9.0 * outside_mm));
    float rim = 1.0 - smoothstep(-0.5, 0.5, from_rim_mm - 0.5 * rim_mm);
    float lens = arm ? 0.0 : 1.0 - smoothstep(-0.5, 0.5, outside_mm);
    vec2 g = vec2(at_mm.x - sign(at_mm.x) * 0.9 * lens_x_mm, at_mm.y) * (0.02 + 0.03 * fract(pattern));
    float shine = glare * smoothstep(0.8, 1.5, wave(g.x + pattern) + wave(g.y + 0.3 * g.x + 1.7 * pattern));
    shine += 0.15 * glare;
    colour = mix(vec4(vec3(shine), tint + (1.0 - tint) * shine) * lens, vec4(vec3(rim_grey), 1.0), rim);
}
