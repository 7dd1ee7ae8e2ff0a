in vec3 position_mm;
out vec3 at_mm;

void main() {
    gl_Position = to_clip * vec4(position_mm, 1.0);
    at_mm = position_mm;
}
// fragment
uniform vec3 centres_mm[2];
uniform vec3 axes[2];
uniform vec4 upper_lids[2];  // cubics that give a lid's y from x, measured from the eye's centre
uniform vec4 lower_lids[2];
uniform float iris_radius_mm;
uniform float iris_reach_mm;
uniform vec3 iris_bgr;
uniform vec3 sclera_bgr;
uniform vec3 tone_bgr;
uniform float pupil_share;
uniform float pupil_grey;
uniform float lid_shadow;
uniform float glint;
uniform float glint_radius_mm;
in vec3 at_mm;
out vec4 colour;

const float CORNEA_RADIUS_MM = 7.8;

float cubic(vec4 c, float x) {
    return ((c.x * x + c.y) * x + c.z) * x + c.w;
}

void main() {
    bool left = at_mm.x < 0.0;
    vec3 centre = left ? centres_mm[0] : centres_mm[1];
    vec3 axis = left ? axes[0] : axes[1];
    vec3 ray = normalize(at_mm - lens_mm);

    // The mesh is only a window. Through the cornea, the iris looks like a flat disc.
    vec3 iris = centre + iris_reach_mm * axis;
    float facing = min(dot(ray, axis), -0.02);
    float radius = length(at_mm + ray * dot(iris - at_mm, axis) / facing - iris) / iris_radius_mm;
    float soft = 0.06 + 0.5 * fwidth(radius);
    vec3 iris_colour = iris_bgr * (1.15 - 0.55 * smoothstep(0.65, 1.0, radius));
    iris_colour = mix(vec3(pupil_grey), iris_colour, smoothstep(-soft, soft, radius - pupil_share));

    float x = at_mm.x - centre.x;
    vec3 white = sclera_bgr * mix(1.0, lit(normalize(at_mm - centre)), 0.8);
    white = mix(white, tone_bgr * vec3(0.6, 0.6, 0.8), smoothstep(7.0, 15.0, abs(x)));
    vec3 eye = mix(iris_colour, white, smoothstep(-soft, soft, min(radius, 3.0) - 1.0));

    float below_upper = at_mm.y - cubic(left ? upper_lids[0] : upper_lids[1], x);
    float above_lower = cubic(left ? lower_lids[0] : lower_lids[1], x) - at_mm.y;
    eye *= 1.0 - lid_shadow * (1.0 - smoothstep(0.0, 2.0 + 4.0 * lid_shadow, below_upper));
    eye *= (0.8 + 0.2 * smoothstep(0.0, 1.5, above_lower)) * socket(at_mm);

    vec3 cornea = centre + 5.7 * axis;
    vec3 mirror = cornea + CORNEA_RADIUS_MM * normalize(towards_light - ray);
    float miss = length(cross(mirror - at_mm, ray)) / glint_radius_mm;
    colour = vec4(eye + glint * (1.0 - smoothstep(0.3, 1.4, miss)), 1.0);
}
