/** @typedef {number | ArrayLike<number>} Value */

/** A pair of shaders, with its uniforms and attributes by name. */
export class Program {
  /** @type {Map<string, {type: number, location: WebGLUniformLocation | null}>} */
  #uniforms = new Map();
  #gl;
  #program;
  #array;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {string} vertex
   * @param {string} fragment
   */
  constructor(gl, vertex, fragment) {
    const program = gl.createProgram();
    for (const [kind, source] of /** @type {const} */ ([
      [gl.VERTEX_SHADER, vertex],
      [gl.FRAGMENT_SHADER, fragment],
    ])) {
      const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
      gl.shaderSource(shader, `#version 300 es\nprecision highp float;\nprecision highp int;\n${source}`);
      gl.compileShader(shader);
      if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(`${gl.getShaderInfoLog(shader)}`);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(`${gl.getProgramInfoLog(program)}`);
    for (let k = 0; k < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); k++) {
      const { name, type } = /** @type {WebGLActiveInfo} */ (gl.getActiveUniform(program, k));
      this.#uniforms.set(name, { type, location: gl.getUniformLocation(program, name) });
    }
    this.#gl = gl;
    this.#program = program;
    this.#array = gl.createVertexArray();
  }

  /**
   * Values that the shaders do not use are passed over.
   * @param {...Record<string, Value>} sets
   */
  use(...sets) {
    const gl = this.#gl;
    gl.useProgram(this.#program);
    gl.bindVertexArray(this.#array);
    const values = Object.assign({}, ...sets);
    for (const [name, { type, location }] of this.#uniforms) {
      const value = values[name];
      if (value === undefined) continue;
      if (type === gl.FLOAT) gl.uniform1f(location, value);
      else if (type === gl.FLOAT_VEC2) gl.uniform2fv(location, value);
      else if (type === gl.FLOAT_VEC3) gl.uniform3fv(location, value);
      else if (type === gl.FLOAT_VEC4) gl.uniform4fv(location, value);
      else if (type === gl.FLOAT_MAT3) gl.uniformMatrix3fv(location, true, value);
      else gl.uniform1i(location, value);
    }
    return this;
  }

  /**
   * @param {number} location
   * @param {Stream | null} stream With none, the attribute is 0.
   * @param {number} width
   * @param {boolean} instanced
   */
  feed(location, stream, width, instanced) {
    const gl = this.#gl;
    if (!stream) {
      gl.disableVertexAttribArray(location);
      return this;
    }
    gl.bindBuffer(gl.ARRAY_BUFFER, stream.buffer);
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, width, gl.FLOAT, false, 0, 0);
    gl.vertexAttribDivisor(location, Number(instanced));
    return this;
  }
}

/** A buffer that is filled again and again, and keeps its memory while that is about the right size. */
export class Stream {
  #bytes = -1;
  #gl;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.buffer = gl.createBuffer();
  }

  /** @param {Float32Array} values */
  fill(values) {
    const gl = this.#gl;
    gl.bindBuffer(gl.ARRAY_BUFFER, this.buffer);
    if (values.byteLength > this.#bytes || 4 * values.byteLength + 2 ** 16 < this.#bytes) {
      this.#bytes = 16 * Math.ceil(values.byteLength / 12 + 1);
      gl.bufferData(gl.ARRAY_BUFFER, this.#bytes, gl.DYNAMIC_DRAW);
    }
    gl.bufferSubData(gl.ARRAY_BUFFER, 0, values);
    return this;
  }
}

/**
 * It is left bound.
 * @param {WebGL2RenderingContext} gl
 * @param {number} format
 * @param {number} width
 * @param {number} height
 * @param {number} filter
 */
export function newTexture(gl, format, width, height, filter) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texStorage2D(gl.TEXTURE_2D, 1, format, width, height);
  for (const name of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) gl.texParameteri(gl.TEXTURE_2D, name, filter);
  for (const name of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, name, gl.CLAMP_TO_EDGE);
  return texture;
}
