in vec3 position_mm;
in float reach_mm;
in float thickness;
out vec3 lash;

void main() {
    gl_Position = to_clip * vec4(position_mm, 1.0);
    lash = vec3(position_mm.x, reach_mm, thickness);
}
// fragment
uniform float lash_length_mm;
uniform float lash_density;
uniform vec3 hair_bgr;
in vec3 lash;
out vec4 colour;

void main() {
    float tip = 1.0 - smoothstep(0.0, lash_length_mm * lash.z, lash.y);
    float alpha = lash_density * lash.z * tip * (0.7 + 0.3 * wave(0.45 * lash.x + pattern));
    colour = vec4(0.3 * hair_bgr, 1.0) * alpha;
}
