#version 330
// Positions are millimetres in the head's frame: x right, y down, z into the head. Colours are BGR.
uniform mat4 to_clip;
uniform vec3 lens_mm;
uniform vec3 towards_light;
uniform float directness;
uniform float socket_shade;
uniform float pattern;

float lit(vec3 normal) {
    return 1.0 + directness * (1.3 * max(dot(normal, towards_light), 0.0) - 1.0);
}

float socket(vec3 at_mm) {
    vec2 from_eye = vec2(abs(at_mm.x) - 29.0, at_mm.y + 4.0) / vec2(26.0, 17.0);
    return 1.0 - socket_shade * (1.0 - smoothstep(0.3, 1.2, length(from_eye)));
}

// A cheap wave between -1 and 1.
float wave(float phase) {
    return 4.0 * abs(fract(phase) - 0.5) - 1.0;
}
