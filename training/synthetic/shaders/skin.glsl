uniform vec3 tone_bgr;
uniform vec3 hair_bgr;
uniform vec3 shirt_bgr;
uniform float hairline_mm;
in vec3 position_mm;
in vec3 normal;
in vec2 coordinate;
out vec2 at;
out vec4 cover;

void main() {
    gl_Position = to_clip * vec4(position_mm, 1.0);
    at = coordinate;
    vec3 p = position_mm;
    // The photograph shows only the front: plain skin, hair and a shirt cover the rest.
    float plain = max(smoothstep(35.0, 75.0, p.z), smoothstep(62.0, 90.0, -p.y));
    float ragged = 7.0 * sin(0.09 * p.x + pattern) + 4.0 * sin(0.31 * p.x + 2.0 * pattern);
    float scalp = -p.y + ragged + 0.55 * max(p.z - 15.0, 0.0) + 0.9 * max(p.z - 95.0, 0.0);
    float hair = smoothstep(-5.0, 5.0, scalp - hairline_mm);
    float shirt = smoothstep(150.0, 158.0, p.y + 0.3 * p.z - 20.0);
    cover = vec4(tone_bgr * 0.85, 1.0) * plain;
    cover = mix(cover, vec4(hair_bgr * (1.0 + 0.35 * sin(1.7 * p.x + 0.9 * p.z)), 1.0), hair);
    cover = mix(cover, vec4(shirt_bgr, 1.0), shirt);
    cover = vec4(cover.rgb, 1.0 - cover.a) * lit(normal) * socket(p);
}
// fragment
uniform sampler2D photo;
in vec2 at;
in vec4 cover;
out vec4 colour;

void main() {
    colour = vec4(texture(photo, at).rgb * cover.a + cover.rgb, 1.0);
}
