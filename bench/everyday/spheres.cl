// A ray per pixel against an array of structs, in 8 x 8 groups, with early outs.
//! size 512 4096
//! global n n
//! local 8 8
//! tolerance 1e-3 0.002
//! arg random float 32*8 0.1 1
//! arg out float n*n
//! arg int 32
typedef struct { float4 centre; float radius, shade, unused[2]; } Sphere;

bool hits(global const Sphere* sphere, float3 ray, float* distance) {
  float3 centre = (sphere->centre.xyz - (float3)(0.55f, 0.55f, -1)) * 8;
  float along = dot(centre, ray), miss = dot(centre, centre) - along * along;
  if (along < 0 || miss > sphere->radius * sphere->radius) return false;
  *distance = along - sqrt(sphere->radius * sphere->radius - miss);
  return true;
}

kernel void run(global const Sphere* spheres, global float* picture, int count) {
  int x = get_global_id(0), y = get_global_id(1), size = get_global_size(0);
  float3 ray = normalize((float3)(x - size / 2, y - size / 2, 1.5f * size));
  float nearest = INFINITY, shade = 0.05f, distance;
  for (int i = 0; i < count; i++)
    if (hits(&spheres[i], ray, &distance) && distance < nearest) {
      nearest = distance;
      shade = spheres[i].shade * 10 / distance;
    }
  picture[y * size + x] = shade;
}
